/* A table of text, written for a terminal, Markdown, HTML or CSV. Whatever a cell holds stays text
 * in each of them. */
#ifndef PL_RESULTS_TABLE_H
#define PL_RESULTS_TABLE_H

#include <stdint.h>
#include <stdio.h>

typedef enum pl_text_form { PL_PLAIN_TEXT, PL_MARKDOWN, PL_HTML, PL_CSV } pl_text_form;

typedef struct pl_text_table {
    const char *alignment; /* a letter for each column: l for text, r for numbers */
    char **cells;          /* row by row; the first row is the heading */
    int64_t count, capacity;
} pl_text_table;

/* `headings` has one for each column. */
pl_text_table pl_table_start(const char *alignment, const char *const *headings);

/* Each of these adds the next cell. */
__attribute__((format(printf, 2, 3))) void pl_table_cell(pl_text_table *table, const char *format,
                                                         ...);
/* To three digits, with `unit` after it; empty for NaN. */
void pl_table_number(pl_text_table *table, double value, const char *unit);
/* Each in a unit that suits it; empty for NaN. */
void pl_table_time(pl_text_table *table, double milliseconds);
void pl_table_bytes(pl_text_table *table, double bytes);

/* Without the heading. */
int64_t pl_table_rows(const pl_text_table *table);

/* Writes the table, unless it has only its heading, and releases it. HTML omits empty columns. */
void pl_table_finish(pl_text_table *table, pl_text_form form, FILE *out);

/* Writes text so that it means only itself. */
void pl_write_text(const char *text, pl_text_form form, FILE *out);

#endif
