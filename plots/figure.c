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

static const char *const solvers[] = {"tuned", "vendor", "bare", "cpu", "reference", NULL};
enum { STYLES = 8 /* in common.gp */, LONGEST_NAME = 40 };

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

/* From 0; -1 for a name that is not a regular's. One style is always left for those. */
static int fixed_style(const pl_figure *figure, const char *name)
{
    const char *const *regulars = figure->regulars ? figure->regulars : solvers;
    for (int style = 0; style < STYLES - 1 && regulars[style]; style++)
        if (strcmp(name, regulars[style]) == 0)
            return style;
    return -1;
}

/* Other names take the styles that are left, the clearest first. */
static void write_styles(const pl_figure *figure, series_list list, FILE *out)
{
    bool taken[STYLES] = {false};
    for (int64_t i = 0; i < list.count; i++)
        if (fixed_style(figure, list.names[i]) >= 0)
            taken[fixed_style(figure, list.names[i])] = true;
    fprintf(out, "series = %lld\narray style[series]\n", (long long)list.count);
    int next = 0;
    for (int64_t i = 0; i < list.count; i++) {
        while (taken[next % STYLES])
            next++;
        int style = fixed_style(figure, list.names[i]);
        fprintf(out, "style[%lld] = %d\n", (long long)i + 1,
                1 + (style < 0 ? next++ % STYLES : style));
    }
}

static void write_series(const pl_figure *figure, FILE *out)
{
    series_list list = list_series(figure);
    write_styles(figure, list, out);
    fputs("$names << END\n", out);
    for (int64_t i = 0; i < list.count; i++)
        write_name(list.names[i], out);
    fputs("END\n$points << END\n", out);
    for (int64_t i = 0; i < list.count; i++) {
        for (int64_t k = 0; k < figure->count; k++)
            if (strcmp(figure->points[k].series, list.names[i]) == 0)
                fprintf(out, "%.10e %.6e\n", figure->points[k].x, figure->points[k].y);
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
    fprintf(out, "x_low = %.10e; x_high = %.10e; y_low = %e; y_high = %e\n", low.x, high.x, low.y,
            high.y);
    fprintf(out, "x_label = '%s'\n", figure->x_label);
    fprintf(out, "array parameter[2] = [%e, %e]\n", figure->parameters[0], figure->parameters[1]);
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
