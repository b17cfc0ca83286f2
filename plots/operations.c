/* For each operation and precision of a record: time, speed-up and error, drawn and listed. */
#include "plots/operations.h"

#include "common/memory.h"
#include "plots/figure.h"
#include "results/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A longer table starts folded. */
enum { OPEN_ROWS = 20 };

/* Errors beyond these are drawn at them: zero and infinity have no place on a logarithmic axis. */
static const double least_error = 1e-6, most_error = 1e6;

/* The results of one operation in one precision. */
typedef struct group {
    const pl_record_view *view;
    const pl_result **results;
    int64_t count;
} group;

static int group_order(const pl_result *a, const pl_result *b)
{
    int order = strcmp(a->operation, b->operation);
    return order ? order : strcmp(b->precision, a->precision);
}

static int listing_order(const void *left, const void *right)
{
    const pl_result *a = *(const pl_result *const *)left, *b = *(const pl_result *const *)right;
    int order = group_order(a, b);
    order = order ? order : strverscmp(a->problem, b->problem);
    return order ? order : strcmp(a->solver, b->solver);
}

static const char *series_of(const pl_result *result)
{
    return *result->solver ? result->solver : "cases";
}

typedef enum axis { CONDITION, SIZE, PLACE } axis;

static const char *const axis_labels[] = {"condition number", "size", "problem, in table order"};

/* The first axis, from `wanted` on, that the group has a number for. */
static axis usable_axis(const group *cases, axis wanted)
{
    int64_t conditions = 0, sizes = 0;
    for (int64_t i = 0; i < cases->count; i++) {
        conditions += cases->results[i]->condition > 0;
        sizes += cases->results[i]->size > 0;
    }
    if (wanted == CONDITION && 2 * conditions > cases->count)
        return CONDITION;
    return sizes ? SIZE : PLACE;
}

static double time_of(const group *cases, const pl_result *result)
{
    (void)cases;
    return result->time;
}

static double speedup_of(const group *cases, const pl_result *result)
{
    const pl_result *baseline = pl_view_baseline(cases->view, result);
    return baseline && baseline != result ? baseline->time / result->time : NAN;
}

/* The CPU reference is so far below a GPU's baseline that it would squash the rest. */
static double drawn_speedup_of(const group *cases, const pl_result *result)
{
    return strcmp(result->solver, "reference") == 0 ? NAN : speedup_of(cases, result);
}

static double error_of(const group *cases, const pl_result *result)
{
    (void)cases;
    return isnan(result->error) ? NAN : fmin(fmax(result->error, least_error), most_error);
}

typedef struct plot {
    const char *script, *caption;
    axis x;
    double (*y)(const group *cases, const pl_result *result);
} plot;

static const plot plots[] = {
    {"time.gp", "Time: lower is better.", SIZE, time_of},
    {"speedup.gp", "Speed-up: above the line beats the baseline.", SIZE, drawn_speedup_of},
    {"error.gp", "Error: above the line fails. Drawn between 1e-6 and 1e6.", CONDITION, error_of},
};

static bool write_plot(const group *cases, const plot *kind, FILE *page, pl_error *error)
{
    axis x = usable_axis(cases, kind->x);
    pl_figure figure = {.script = kind->script, .x_label = axis_labels[x]};
    double place = 0;
    for (int64_t i = 0; i < cases->count; i++) {
        const pl_result *result = cases->results[i];
        place += i == 0 || strcmp(result->problem, cases->results[i - 1]->problem) != 0;
        double along[] = {[CONDITION] = result->condition, [SIZE] = result->size, [PLACE] = place};
        pl_figure_add(&figure, series_of(result), along[x], kind->y(cases, result));
    }
    char *svg = figure.count ? pl_figure_draw(&figure, error) : NULL;
    bool done = svg || figure.count == 0;
    if (svg)
        fprintf(page, "<figure>%s<figcaption>%s</figcaption></figure>\n", svg, kind->caption);
    free(svg);
    pl_figure_release(&figure);
    return done;
}

static void write_table(const group *cases, FILE *page)
{
    static const char *const headings[] = {"case", "status",        "time",         "speed-up",
                                           "over", "error / limit", "worst measure"};
    pl_text_table table = pl_table_start("llrrlrl", headings);
    for (int64_t i = 0; i < cases->count; i++) {
        const pl_result *result = cases->results[i];
        double speedup = speedup_of(cases, result);
        pl_table_cell(&table, "%s", result->name);
        pl_table_cell(&table, "%s%s%s", pl_result_status_name(result->status),
                      *result->reason ? ": " : "", result->reason);
        pl_table_time(&table, result->time);
        pl_table_number(&table, speedup, "×");
        pl_table_cell(&table, "%s",
                      isnan(speedup) ? "" : pl_view_baseline(cases->view, result)->solver);
        pl_table_number(&table, result->error, "");
        pl_table_cell(&table, "%s", result->measure);
    }
    fprintf(page, "<details%s><summary>Table of cases (%lld)</summary>\n",
            cases->count <= OPEN_ROWS ? " open" : "", (long long)cases->count);
    pl_table_finish(&table, PL_HTML, page);
    fputs("</details>\n", page);
}

static bool write_group(const group *cases, FILE *page, pl_error *error)
{
    const pl_result *first = cases->results[0];
    fputs("<h3>", page);
    pl_write_text(*first->operation ? first->operation : "Other cases", PL_HTML, page);
    fputc(' ', page);
    pl_write_text(first->precision, PL_HTML, page);
    fputs("</h3>\n<div class=\"figures\">\n", page);
    for (int i = 0; i < PL_COUNT(plots); i++)
        if (!write_plot(cases, &plots[i], page, error))
            return false;
    fputs("</div>\n", page);
    write_table(cases, page);
    return true;
}

bool pl_report_operations(const pl_record_view *view, FILE *page, pl_error *error)
{
    const pl_result **sorted = PL_NEW(const pl_result *, view->count);
    for (int64_t i = 0; i < view->count; i++)
        sorted[i] = &view->results[i];
    qsort((void *)sorted, (size_t)view->count, sizeof(pl_result *), listing_order);

    bool written = true;
    for (int64_t first = 0, end = 0; written && first < view->count; first = end) {
        while (end < view->count && group_order(sorted[first], sorted[end]) == 0)
            end++;
        written = write_group(&(group){view, sorted + first, end - first}, page, error);
    }
    free((void *)sorted);
    return written;
}
