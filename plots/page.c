/* The pieces that all parts of the report's page use. */
#include "plots/page.h"

#include "common/memory.h"

#include <stdlib.h>

enum { OPEN_ROWS = 20 };

__attribute__((format(printf, 3, 0))) static void
write_element(pl_page *page, const char *tag, const char *format, va_list arguments)
{
    char *text = pl_vformat(format, arguments);
    fprintf(page->file, "<%s>", tag);
    pl_write_text(text, PL_HTML, page->file);
    fprintf(page->file, "</%s>\n", tag);
    free(text);
}

void pl_page_text(pl_page *page, const char *tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_element(page, tag, format, arguments);
    va_end(arguments);
}

void pl_page_section(pl_page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *title = pl_vformat(format, arguments);
    va_end(arguments);
    fprintf(page->file, "<a id=\"section-%d\"></a>", ++page->sections);
    pl_page_text(page, "h2", "%s", title);
    fprintf(page->contents, "<a href=\"#section-%d\">", page->sections);
    pl_write_text(title, PL_HTML, page->contents);
    fputs("</a>\n", page->contents);
    free(title);
}

void pl_page_figure(pl_page *page, pl_figure *figure, const char *caption, ...)
{
    char *svg = figure->count && !page->error.code ? pl_figure_draw(figure, &page->error) : NULL;
    pl_figure_release(figure);
    if (!svg)
        return;
    fprintf(page->file, "<figure>%s", svg);
    va_list arguments;
    va_start(arguments, caption);
    write_element(page, "figcaption", caption, arguments);
    va_end(arguments);
    fputs("</figure>\n", page->file);
    free(svg);
}

void pl_page_table(pl_page *page, const char *label, pl_text_table *table)
{
    long long rows = pl_table_rows(table);
    fprintf(page->file, "<details%s>", rows <= OPEN_ROWS ? " open" : "");
    pl_page_text(page, "summary", "%s (%lld)", label, rows);
    pl_table_finish(table, PL_HTML, page->file);
    fputs("</details>\n", page->file);
}
