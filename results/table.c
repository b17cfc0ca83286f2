/* Collects the cells of a table, and writes them in each form. */
#include "results/table.h"

#include "common/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* One long name must not push every other row off the screen. */
enum { WIDEST_PADDING = 64 };

pl_text_table pl_table_start(const char *alignment, const char *const *headings)
{
    pl_text_table table = {.alignment = alignment};
    for (size_t column = 0; alignment[column]; column++)
        pl_table_cell(&table, "%s", headings[column]);
    return table;
}

void pl_table_cell(pl_text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PL_RESERVE(table->cells, table->capacity, table->count + 1);
    table->cells[table->count++] = pl_vformat(format, arguments);
    va_end(arguments);
}

void pl_table_number(pl_text_table *table, double value, const char *unit)
{
    double size = fabs(value);
    if (isnan(value))
        pl_table_cell(table, "%s", "");
    else if (size >= 0.1 && size < 1e6)
        pl_table_cell(table, "%.*f%s", (size < 1) + (size < 10) + (size < 100), value, unit);
    else
        pl_table_cell(table, "%.3g%s", value, unit);
}

void pl_table_time(pl_text_table *table, double milliseconds)
{
    if (milliseconds < 1e-3)
        pl_table_number(table, milliseconds * 1e6, " ns");
    else if (milliseconds < 1)
        pl_table_number(table, milliseconds * 1e3, " µs");
    else if (milliseconds < 1e3)
        pl_table_number(table, milliseconds, " ms");
    else
        pl_table_number(table, milliseconds / 1e3, " s");
}

void pl_table_bytes(pl_text_table *table, double bytes)
{
    if (bytes < 1e6)
        pl_table_number(table, bytes / 1e3, " kB");
    else if (bytes < 1e9)
        pl_table_number(table, bytes / 1e6, " MB");
    else
        pl_table_number(table, bytes / 1e9, " GB");
}

int64_t pl_table_rows(const pl_text_table *table)
{
    return table->count / (int64_t)strlen(table->alignment) - 1;
}

void pl_write_text(const char *text, pl_text_form form, FILE *out)
{
    static const char *const special[] = {[PL_PLAIN_TEXT] = "",
                                          [PL_MARKDOWN] = "\\`*_[]<>|&~$@#!",
                                          [PL_HTML] = "<>&\"'",
                                          [PL_CSV] = "\""};
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == 0x7f)
            fputc(' ', out);
        else if (!strchr(special[form], *c))
            fputc(*c, out);
        else if (form == PL_HTML)
            fprintf(out, "&#%d;", *c);
        else
            fprintf(out, "%c%c", form == PL_CSV ? '"' : '\\', *c);
    }
}

/* In characters: UTF-8's continuation bytes take no room. */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += ((unsigned char)*text & 0xc0) != 0x80;
    return width;
}

static void write_plain_row(char *const *cells, const char *alignment, const int *widths, FILE *out)
{
    int pending = 0; /* spaces that are written only if more text follows */
    for (size_t column = 0; alignment[column]; column++) {
        int padding = widths[column] - width_of(cells[column]);
        padding = padding > 0 ? padding : 0;
        bool right = alignment[column] == 'r';
        pending += right ? padding : 0;
        if (*cells[column]) {
            fprintf(out, "%*s", pending, "");
            pl_write_text(cells[column], PL_PLAIN_TEXT, out);
            pending = 0;
        }
        pending += 2 + (right ? 0 : padding);
    }
    fputc('\n', out);
}

static void write_plain(const pl_text_table *table, int64_t columns, FILE *out)
{
    int *widths = PL_NEW(int, columns);
    for (int64_t i = 0; i < table->count; i++) {
        int width = width_of(table->cells[i]);
        if (width > widths[i % columns] && width <= WIDEST_PADDING)
            widths[i % columns] = width;
    }
    for (int64_t i = 0; i < table->count; i += columns)
        write_plain_row(table->cells + i, table->alignment, widths, out);
    fputc('\n', out);
    free(widths);
}

static void write_markdown(const pl_text_table *table, int64_t columns, FILE *out)
{
    for (int64_t i = 0; i < table->count; i++) {
        fputs("| ", out);
        pl_write_text(table->cells[i], PL_MARKDOWN, out);
        fputs((i + 1) % columns ? " " : " |\n", out);
        if (i + 1 != columns)
            continue;
        for (int64_t column = 0; column < columns; column++)
            fputs(table->alignment[column] == 'r' ? "| ---: " : "| --- ", out);
        fputs("|\n", out);
    }
    fputc('\n', out);
}

static void write_html(const pl_text_table *table, int64_t columns, FILE *out)
{
    bool *used = PL_NEW(bool, columns);
    for (int64_t i = columns; i < table->count; i++)
        used[i % columns] = used[i % columns] || *table->cells[i];
    fputs("<table>\n", out);
    for (int64_t first = 0; first < table->count; first += columns) {
        const char *tag = first ? "td" : "th";
        fputs("<tr>", out);
        for (int64_t column = 0; column < columns; column++) {
            if (!used[column])
                continue;
            fprintf(out, "<%s%s>", tag, table->alignment[column] == 'r' ? " class=\"n\"" : "");
            pl_write_text(table->cells[first + column], PL_HTML, out);
            fprintf(out, "</%s>", tag);
        }
        fputs("</tr>\n", out);
    }
    fputs("</table>\n", out);
    free(used);
}

/* Spreadsheets run text that starts like a formula, unless an apostrophe comes first. */
static void write_csv(const pl_text_table *table, int64_t columns, FILE *out)
{
    for (int64_t i = 0; i < table->count; i++) {
        const char *cell = table->cells[i];
        bool text = table->alignment[i % columns] == 'l';
        bool formula = strspn(cell + strspn(cell, " \t\r\n"), "=+-@") > 0;
        if (text)
            fputs(formula ? "\"'" : "\"", out);
        pl_write_text(cell, PL_CSV, out);
        fprintf(out, "%s%c", text ? "\"" : "", (i + 1) % columns ? ',' : '\n');
    }
}

void pl_table_finish(pl_text_table *table, pl_text_form form, FILE *out)
{
    static void (*const writers[])(const pl_text_table *, int64_t,
                                   FILE *) = {[PL_PLAIN_TEXT] = write_plain,
                                              [PL_MARKDOWN] = write_markdown,
                                              [PL_HTML] = write_html,
                                              [PL_CSV] = write_csv};
    int64_t columns = (int64_t)strlen(table->alignment);
    if (pl_table_rows(table) > 0 || form == PL_CSV)
        writers[form](table, columns, out);
    for (int64_t i = 0; i < table->count; i++)
        free(table->cells[i]);
    free((void *)table->cells);
    *table = (pl_text_table){0};
}
