/* The report's page while it is being written, and the pieces that all its parts use. */
#ifndef PL_PLOTS_PAGE_H
#define PL_PLOTS_PAGE_H

#include "plots/figure.h"
#include "results/history.h"

typedef struct pl_page {
    FILE *file;
    FILE *contents; /* a link to each section */
    int sections;
    pl_error error; /* the first failure, after which no more figures are drawn */
} pl_page;

/* A record that no later one repeats. */
typedef struct pl_shown {
    pl_record_view *view;
    pl_record_view *previous; /* the one that it repeats, or NULL */
} pl_shown;

/* An element such as a heading, whose content is text. */
__attribute__((format(printf, 3, 4))) void pl_page_text(pl_page *page, const char *tag,
                                                        const char *format, ...);

/* Starts a section, and lists it in the contents. */
__attribute__((format(printf, 2, 3))) void pl_page_section(pl_page *page, const char *format, ...);

/* Draws the figure, unless it has no points, and releases it. */
__attribute__((format(printf, 3, 4))) void pl_page_figure(pl_page *page, pl_figure *figure,
                                                          const char *caption, ...);

/* Writes the table under a label that folds it, and releases it. A long one starts folded. */
void pl_page_table(pl_page *page, const char *label, pl_text_table *table);

/* The parts of the page, in its order. */
void pl_page_findings(pl_page *page, const pl_shown *shown, int count, const pl_history *history);
void pl_page_devices(pl_page *page, const pl_shown *shown, int count);
void pl_page_history(pl_page *page, const pl_history *history);
void pl_page_operations(pl_page *page, const pl_record_view *view);

#endif
