/* A figure: named series of points, and the gnuplot script that draws them. */
#ifndef PL_PLOTS_FIGURE_H
#define PL_PLOTS_FIGURE_H

#include "common/error.h"

#include <stdint.h>

typedef struct pl_figure_point {
    const char *series; /* borrowed */
    double x, y;
} pl_figure_point;

/* Start one with only the first members. */
typedef struct pl_figure {
    const char *script; /* a file of plots/assets */
    const char *x_label;
    double parameters[2]; /* for the script */
    /* The series that keep their styles from figure to figure, up to a NULL; by default the
     * built-in solvers. */
    const char *const *regulars;
    pl_figure_point *points;
    int64_t count, capacity;
} pl_figure;

/* The axes are logarithmic, so a point that is not positive and finite is left out. */
void pl_figure_add(pl_figure *figure, const char *series, double x, double y);

/* A figure that has points as an <svg> element, in a new string; or NULL. */
char *pl_figure_draw(const pl_figure *figure, pl_error *error);

void pl_figure_release(pl_figure *figure);

#endif
