/* Turns a figure's points into gnuplot data, and draws it. */
#include "plots/figure.h"

#include "common/memory.h"
#include "plots/assets.h"
#include "plots/gnuplot.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* common.gp has eight styles. The built-in solvers keep theirs from figure to figure. */
static const char *const fixed_styles[] = {"tuned", "vendor", "bare", "cpu", "reference"};
enum { STYLES = 8, LONGEST_NAME = 40 };

static bool plottable(double value)
{
    return value > 1e-100 && value < 1e100;
}

void pl_figure_add(pl_figure *figure, const char *series, double x, double y)
{
    if (!plottable(x) || !plottable(y))
        return;
    PL_RESERVE(figure->points, figure->capacity, figure->count + 1);
    figure->points[figure->count++] = (pl_figure_point){series, x, y};
}

void pl_figure_release(pl_figure *figure)
{
    free(figure->points);
    *figure = (pl_figure){0};
}

typedef struct series_list {
    const char **names; /* in the order of their first points */
    int64_t count;
} series_list;

static series_list list_series(const pl_figure *figure)
{
    series_list list = {.names = PL_NEW(const char *, figure->count)};
    for (int64_t i = 0; i < figure->count; i++) {
        int64_t known = 0;
        while (known < list.count && strcmp(list.names[known], figure->points[i].series) != 0)
            known++;
        if (known == list.count)
            list.names[list.count++] = figure->points[i].series;
    }
    return list;
}

/* gnuplot runs backticks, and does not escape all that it puts into SVG, so a name reaches it as
 * data and with '?' for each character that could mean something. The tables have it in full. The
 * leading space keeps a name from being the end marker. */
static void write_name(const char *name, FILE *out)
{
    fputc(' ', out);
    int characters = 0;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        characters += (*c & 0xc0) != 0x80;
        if (characters > LONGEST_NAME) {
            fputs("…", out);
            break;
        }
        fputc(*c >= 0x80 || isalnum(*c) || strchr(" _-+.,:=/()", *c) ? *c : '?', out);
    }
    fputc('\n', out);
}

static int64_t style_of(const char *name, int64_t *others)
{
    for (int64_t i = 0; i < PL_COUNT(fixed_styles); i++)
        if (strcmp(name, fixed_styles[i]) == 0)
            return 1 + i;
    return 1 + (PL_COUNT(fixed_styles) + (*others)++) % STYLES;
}

static void write_series(const pl_figure *figure, FILE *out)
{
    series_list list = list_series(figure);
    fprintf(out, "series = %lld\narray style[series]\n", (long long)list.count);
    for (int64_t i = 0, others = 0; i < list.count; i++)
        fprintf(out, "style[%lld] = %d\n", (long long)i + 1, (int)style_of(list.names[i], &others));
    fputs("$names << END\n", out);
    for (int64_t i = 0; i < list.count; i++)
        write_name(list.names[i], out);
    fputs("END\n$points << END\n", out);
    for (int64_t i = 0; i < list.count; i++) {
        for (int64_t k = 0; k < figure->count; k++)
            if (strcmp(figure->points[k].series, list.names[i]) == 0)
                fprintf(out, "%.6e %.6e\n", figure->points[k].x, figure->points[k].y);
        fputs("\n\n", out);
    }
    fputs("END\n", out);
    free((void *)list.names);
}

static void write_extent(const pl_figure *figure, FILE *out)
{
    pl_figure_point low = figure->points[0], high = low;
    for (int64_t i = 1; i < figure->count; i++) {
        low.x = fmin(low.x, figure->points[i].x);
        low.y = fmin(low.y, figure->points[i].y);
        high.x = fmax(high.x, figure->points[i].x);
        high.y = fmax(high.y, figure->points[i].y);
    }
    fprintf(out, "x_low = %e; x_high = %e; y_low = %e; y_high = %e\n", low.x, high.x, low.y,
            high.y);
    fprintf(out, "x_label = '%s'\n", figure->x_label);
}

char *pl_figure_draw(const pl_figure *figure, pl_error *error)
{
    pl_text_stream script;
    pl_text_open(&script);
    write_series(figure, script.file);
    write_extent(figure, script.file);
    fputs(pl_embedded_text(pl_plot_assets, "common.gp"), script.file);
    fputs(pl_embedded_text(pl_plot_assets, figure->script), script.file);
    char *text = pl_text_close(&script);
    char *printed = pl_gnuplot(text, error);
    free(text);
    if (!printed)
        return NULL;

    const char *element = strstr(printed, "<svg");
    char *svg = element && strstr(element, "</svg>") ? pl_format("%s", element) : NULL;
    if (!svg)
        pl_raise(error, PL_EXIT_MACHINE, "gnuplot gave no SVG for %s", figure->script);
    free(printed);
    return svg;
}
