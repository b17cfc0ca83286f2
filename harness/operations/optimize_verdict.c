/* Judges an optimiser by its final cost, and by what it reported on the way. */
#include "harness/operations/optimize.h"

#include "common/json.h"
#include "reference/cost.h"
#include "reference/numbers.h"
#include "reference/optimize.h"

/* The times to a cost rest on the solver's own figures, so those must be well inside the margin. */
static const double REPORTED_MARGIN = 2e-4;

static double cost_within(const pl_task *task, double share)
{
    const pl_optimize_task *data = task->data;
    return (1 + share) * data->best_cost + data->rounding;
}

/* Fixed variables must not move, and after a failure none may. */
static void judge_stillness(const pl_run *run, pl_verdict *verdict)
{
    const pl_graph *start = &run->task->problem->graph;
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        int size = pl_variable_size(start->model, g);
        pl_measure worst = {0};
        for (int64_t i = 0; i < pl_group_numbers(start, g); i++) {
            double before = start->group[g].values[i], after = run->result[g][i];
            bool held = run->status == PL_NOT_FINITE || pl_is_fixed(start, g, i / size);
            if (held && before != after && !(isnan(before) && isnan(after)))
                worst = pl_worse(worst, (pl_measure){fabs(after - before), i / size, 0});
        }
        if (run->task->arrays[g].name)
            pl_verdict_measure(verdict, "fixed_motion", worst.value, 0, "%s[%lld]",
                               run->task->arrays[g].name, (long long)worst.row);
    }
}

static void judge_report(const pl_run *run, double cost, pl_verdict *verdict)
{
    const pl_optimize_task *data = run->task->data;
    const pl_attempt *state = run->state;
    const pl_summary *summary = &state->summary;
    /* A search in doubles may round its result to floats after its last progress. */
    bool may_round = run->task->precision == PL_F32 && state->trace.calls > 0;
    double reached = may_round ? pl_trace_last_cost(&state->trace) : summary->cost;
    double reported = fabs(reached - cost) > fabs(summary->cost - cost) ? reached : summary->cost;
    pl_verdict_measure(verdict, "reported_cost", fabs(reported - cost),
                       REPORTED_MARGIN * cost + data->rounding, "it reports %.9g for %.9g",
                       reported, cost);
    pl_verdict_measure(verdict, "reported_initial_cost",
                       fabs(summary->initial_cost - data->initial_cost),
                       REPORTED_MARGIN * data->initial_cost + data->rounding, NULL);
    if (state->trace.rose)
        pl_verdict_fail(verdict, "it accepted a step that raised the cost");
    if (state->trace.calls != summary->steps + 1 ||
        isnan(pl_trace_time_to(&state->trace, reached)) ||
        !isnan(pl_trace_time_to(&state->trace, nextafter(reached, -INFINITY))))
        pl_verdict_fail(verdict, "its progress and its summary disagree");
    int64_t limit = run->status == PL_STOPPED ? data->stop_after : data->options.max_steps;
    if (run->status != PL_OK && summary->steps != limit)
        pl_verdict_fail(verdict, "it took %lld steps, not %lld", (long long)summary->steps,
                        (long long)limit);
}

/* Records how far the cost is above the optimum, as a share of that unless it is zero. */
static void measure_excess(pl_verdict *verdict, const char *name, double cost, double optimum,
                           double limit)
{
    double scale = optimum > 1e-100 ? optimum : 1;
    pl_verdict_measure(verdict, name, (cost - optimum) / scale, (limit - optimum) / scale, NULL);
}

static void judge_cost(const pl_run *run, const pl_graph *result, double cost, pl_verdict *verdict)
{
    const pl_optimize_task *data = run->task->data;
    double limit = cost_within(run->task, PL_COST_MARGIN);
    if (run->status != PL_OK || data->has_one_minimum || !(cost > limit)) {
        measure_excess(verdict, "excess_cost", cost, data->best_cost, limit);
        return;
    }
    pl_summary restarted;
    pl_graph again = pl_graph_fork(result);
    pl_optimize_options options = {data->options.loss, PL_REFERENCE_TOLERANCE,
                                   data->options.max_steps, NULL, NULL};
    pl_status status = pl_reference_minimize(&again, &options, &restarted);
    pl_graph_free_values(&again);
    /* A reference that cannot take a step gains nothing, wherever it starts. */
    if (status != PL_OK && status != PL_NOT_CONVERGED)
        pl_verdict_fail(verdict,
                        "its cost is too high, and from there the reference ends with '%s'",
                        pl_status_name(status));
    pl_verdict_measure(verdict, "cost", cost, data->initial_cost, NULL);
    measure_excess(verdict, "local_excess_cost", cost, restarted.cost,
                   (1 + PL_COST_MARGIN) * restarted.cost + data->rounding);
    json_object_set_new(verdict, "note",
                        json_string("a higher local minimum than the reference's"));
}

void pl_optimize_judge(const pl_run *run, pl_verdict *verdict)
{
    judge_stillness(run, verdict);
    if (run->status == PL_NOT_FINITE)
        return;
    pl_graph result = run->task->problem->graph;
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        result.group[g].values = run->result[g];
        if (!pl_all_finite(run->result[g], pl_group_numbers(&result, g)))
            pl_verdict_fail(verdict, "its %s are not finite", run->task->arrays[g].name);
    }
    const pl_optimize_task *data = run->task->data;
    double cost = pl_reference_graph_cost(&result, data->options.loss);
    judge_cost(run, &result, cost, verdict);
    judge_report(run, cost, verdict);
}

void pl_optimize_annotate(const pl_run *run, json_t *row)
{
    const pl_attempt *state = run->state;
    const pl_trace *trace = &state->trace;
    json_object_set_new(row, "trace", pl_trace_json(trace));
    json_object_set_new(row, "steps", json_integer(state->summary.steps));
    json_object_set_new(row, "reference_cost",
                        pl_json_number(((const pl_optimize_task *)run->task->data)->best_cost));
    json_object_set_new(row, "time_to_1_percent",
                        pl_json_number(pl_trace_time_to(trace, cost_within(run->task, 1e-2))));
    json_object_set_new(row, "time_to_0.1_percent",
                        pl_json_number(pl_trace_time_to(trace, cost_within(run->task, 1e-3))));
}
