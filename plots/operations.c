/* For each operation and precision of a record: its figures, and a table of its cases. */
#include "common/json.h"
#include "common/memory.h"
#include "plots/listing.h"
#include "plots/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Errors beyond these are drawn at them: zero and infinity have no place on a logarithmic axis. */
static const double least_error = 1e-6, most_error = 1e6;

enum { MOST_CONVERGENCE_FIGURES = 24 };

/* The results of one operation in one precision, in listing order. */
typedef struct group {
    const pl_record_view *view;
    const pl_result **results;
    int64_t count;
} group;

static const char *series_of(const pl_result *result)
{
    return *result->solver ? result->solver : "cases";
}

typedef enum axis { CONDITION, SIZE, PLACE } axis;

static const char *const axis_labels[] = {"condition number", "size", "problem, in table order"};

/* The first axis, from `wanted` on, that the group has numbers for. */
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
    return pl_result_is_reference(result) ? NAN : speedup_of(cases, result);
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

/* A failure is never left out for lack of a number along the axis: it goes to the left edge. */
static void write_plot(pl_page *page, const group *cases, const plot *kind)
{
    axis x = usable_axis(cases, kind->x);
    pl_figure figure = {.script = kind->script, .x_label = axis_labels[x]};
    double place = 0;
    for (int64_t i = 0; i < cases->count; i++) {
        const pl_result *result = cases->results[i];
        place += i == 0 || !pl_same_problem(result, cases->results[i - 1]);
        double along[] = {[CONDITION] = result->condition, [SIZE] = result->size, [PLACE] = place};
        double at = pl_result_failed(result) ? fmax(along[x], 1) : along[x];
        pl_figure_add(&figure, series_of(result), at, kind->y(cases, result));
    }
    pl_page_figure(page, &figure, "%s", kind->caption);
}

static void write_roofline(pl_page *page, const group *cases)
{
    pl_limits limits = pl_view_limits(cases->view, cases->results[0]->precision);
    bool roofed = limits.bandwidth > 0 && limits.flop_rate > 0;
    pl_figure figure = {.script = "roofline.gp", .x_label = "flops per byte"};
    figure.parameters[0] = roofed ? limits.bandwidth / 1e9 : 0;
    figure.parameters[1] = roofed ? limits.flop_rate / 1e9 : 0;
    for (int64_t i = 0; i < cases->count; i++) {
        const pl_result *result = cases->results[i];
        double flops = pl_json_get_number(result->row, "flops");
        if (!pl_result_is_reference(result))
            pl_figure_add(&figure, series_of(result),
                          flops / pl_json_get_number(result->row, "bytes"),
                          flops / result->time / 1e6);
    }
    pl_page_figure(page, &figure, "Roofline: the least work, over the time taken.%s",
                   roofed ? " The line is the device's measured limit." : "");
}

static double trace_number(const json_t *trace, size_t step, size_t member)
{
    const json_t *number = json_array_get(json_array_get(trace, step), member);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

/* Of the solvers of one problem. Returns whether any has a trace. */
static bool write_convergence(pl_page *page, const pl_result **results, int64_t count)
{
    double best = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        const json_t *trace = json_object_get(results[i]->row, "trace");
        for (size_t step = 0; step < json_array_size(trace); step++)
            best = fmin(best, trace_number(trace, step, 1));
        best = fmin(best, pl_json_get_number(results[i]->row, "reference_cost"));
    }
    pl_figure figure = {.script = "convergence.gp", .x_label = "time (ms)"};
    for (int64_t i = 0; i < count; i++) {
        const json_t *trace = json_object_get(results[i]->row, "trace");
        for (size_t step = 0; step < json_array_size(trace); step++)
            pl_figure_add(&figure, series_of(results[i]), trace_number(trace, step, 0),
                          trace_number(trace, step, 1) / best - 1 + least_error);
    }
    pl_page_figure(page, &figure, "%s: the lowest cost is %.6g.", results[0]->problem, best);
    return isfinite(best);
}

static void write_table(pl_page *page, const group *cases)
{
    static const char *const headings[] = {"case",     "status",        "time",
                                           "speed-up", "over",          "of device limit",
                                           "memory",   "error / limit", "worst measure"};
    pl_text_table table = pl_table_start("llrrlrrrl", headings);
    for (int64_t i = 0; i < cases->count; i++) {
        const pl_result *result = cases->results[i];
        double speedup = speedup_of(cases, result);
        pl_table_cell(&table, "%s", result->name);
        pl_table_cell(&table, "%s%s%s%s", pl_result_status_name(result->status),
                      *result->reason ? ": " : "", result->reason,
                      pl_result_power_capped(result) ? ", power-capped" : "");
        pl_table_time(&table, result->time);
        pl_table_number(&table, speedup, "×");
        pl_table_cell(&table, "%s",
                      isnan(speedup) ? "" : pl_view_baseline(cases->view, result)->solver);
        pl_table_number(&table, 100 * pl_view_share(cases->view, result), "%");
        double memory = pl_json_get_number(result->row, "peak_memory");
        pl_table_bytes(&table, pl_result_is_reference(result) ? NAN : memory);
        pl_table_number(&table, result->error, "");
        pl_table_cell(&table, "%s", result->measure);
    }
    pl_page_table(page, "Cases", &table);
}

static void write_group(pl_page *page, const group *cases)
{
    const pl_result *any = cases->results[0];
    pl_page_text(page, "h3", "%s %s", *any->operation ? any->operation : "Other cases",
                 any->precision);
    fputs("<div class=\"figures\">\n", page->file);
    for (int i = 0; i < PL_COUNT(plots); i++)
        write_plot(page, cases, &plots[i]);
    write_roofline(page, cases);
    pl_cases rest = {cases->results, cases->count};
    for (int drawn = 0; rest.count > 0 && drawn < MOST_CONVERGENCE_FIGURES;) {
        pl_cases problem = pl_take_alike(&rest, pl_same_problem);
        drawn += write_convergence(page, problem.items, problem.count);
    }
    fputs("</div>\n", page->file);
    write_table(page, cases);
}

void pl_page_operations(pl_page *page, const pl_record_view *view)
{
    pl_cases sorted = pl_listing(view);
    for (pl_cases rest = sorted; rest.count > 0;) {
        pl_cases alike = pl_take_alike(&rest, pl_same_group);
        write_group(page, &(group){view, alike.items, alike.count});
    }
    free((void *)sorted.items);
}
