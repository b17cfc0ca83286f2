/* optimize: Levenberg-Marquardt to convergence, from arrays in host memory. */
#include "harness/operations/optimize.h"

#include "common/clock.h"
#include "common/memory.h"
#include "reference/convert.h"
#include "reference/cost.h"
#include "reference/optimize.h"
#include "reference/reference.h"

#include <math.h>
#include <stdlib.h>

/* The variables of each pl_group_id come first. */
enum { FIRST = PL_GROUPS, SECOND, LENS_INDEX, LENS_KIND, MEASUREMENTS, INFORMATION };

/* Past this size the reference is not timed. A generated scene converges in a few steps, so there
 * it also stops at a looser gain, as each further step takes seconds. */
static const double MOST_TIMED_FACTORS = 2e6, QUICK_TOLERANCE = 1e-4;

/* Seconds past which the run that found the optimum also serves as the reference's timed one. */
static const double SLOW_REFERENCE = 0.4;

static bool offered_by(const pl_solver *solver)
{
    return solver->optimize != NULL;
}

static bool suits(const pl_problem *problem)
{
    return problem->kind == PL_SCENE || problem->kind == PL_GRAPH;
}

static bool apply_fix(const char *what, pl_graph *graph, pl_error *error)
{
    if (strcmp(what, "nothing") == 0) {
        free(graph->group[PL_POSES].fixed);
        graph->group[PL_POSES].fixed = NULL;
        return true;
    }
    if (strcmp(what, "some") != 0)
        return pl_apply_fixes(what, graph, error);
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        for (int64_t i = 1; i < graph->group[g].count; i += 3)
            pl_graph_fix(graph, g, i);
    return true;
}

static bool read_parameters(pl_task *task, pl_optimize_task *data, pl_error *error)
{
    const pl_spec *spec = &task->spec;
    pl_optimize_options *options = &data->options;
    *options = pl_optimize_defaults();
    options->max_steps = pl_spec_integer(spec, "steps", options->max_steps);
    data->stop_after = pl_spec_integer(spec, "stop", -1);
    data->has_one_minimum =
        strcmp(pl_spec_text(spec, "minima", spec->is_file ? "" : "one"), "one") == 0;
    if (!pl_parse_loss(pl_spec_text(spec, "loss", "none"), &options->loss, error))
        return false;
    options->loss.scale = pl_spec_number(spec, "loss-scale", 1);
    const char *fix = pl_spec_text(spec, "fix", NULL);
    return !fix || apply_fix(fix, &task->problem->graph, error);
}

static void make_invalid(const pl_spec *spec, pl_optimize_options *options, pl_graph *graph)
{
    if (pl_spec_is(spec, "invalid", "loss"))
        options->loss = (pl_loss){PL_LOSS_HUBER, 0};
    if (pl_spec_is(spec, "invalid", "tolerance"))
        options->tolerance = NAN;
    if (pl_spec_is(spec, "invalid", "steps"))
        options->max_steps = -1;
    if (pl_spec_is(spec, "invalid", "index") && graph->factors > 0)
        graph->first[graph->factors - 1] = (int32_t)graph->group[PL_POSES].count;
}

static void declare(pl_task *task, int index, const char *name, pl_role role, int64_t size,
                    const void *data)
{
    if (data)
        pl_declare_vector(task, index, name, role, size, data);
}

static void declare_graph(pl_task *task, const pl_graph *graph)
{
    static const char *const group_names[PL_GROUPS] = {"poses", "points", "lenses"};
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    int64_t factors = graph->factors;
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        declare(task, g, group_names[g], PL_UPDATED, pl_group_numbers(graph, g),
                graph->group[g].values);
    declare(task, FIRST, "first", PL_PATTERN, factors, graph->first);
    declare(task, SECOND, "second", PL_PATTERN, factors, graph->second);
    declare(task, LENS_INDEX, "lens_index", PL_PATTERN, graph->group[PL_POSES].count,
            graph->lens_index);
    declare(task, LENS_KIND, "lens_kind", PL_PATTERN, graph->group[PL_LENSES].count,
            graph->lens_kind);
    declare(task, MEASUREMENTS, "measurements", PL_VALUES, sizes.measurement * factors,
            graph->measurements);
    declare(task, INFORMATION, "information", PL_VALUES, sizes.information * factors,
            graph->information);
    task->size = (double)factors;
}

/* Notes a step, and stops once one that was accepted has gained little. */
static bool note_while_gaining(void *user, const pl_summary *summary)
{
    pl_trace *trace = user;
    double gain = trace->calls > 0 ? pl_trace_last_cost(trace) - summary->cost : INFINITY;
    pl_trace_note(trace, summary);
    return !(gain > 0 && gain <= QUICK_TOLERANCE * summary->cost);
}

static pl_status find_optimum(const pl_task *task, pl_optimize_task *data, bool quickly)
{
    pl_trace *trace = &data->reference.trace;
    pl_optimize_options options = {data->options.loss, PL_REFERENCE_TOLERANCE,
                                   task->expected == PL_OK ? data->options.max_steps : 0,
                                   quickly ? note_while_gaining : pl_trace_note, trace};
    data->optimum = pl_graph_fork(&task->problem->graph);
    pl_trace_start(trace);
    pl_status status = pl_reference_minimize(&data->optimum, &options, &data->reference.summary);
    double seconds = pl_now() - trace->start;
    if (status == PL_OK && task->expected == PL_OK && seconds > SLOW_REFERENCE &&
        options.tolerance == data->options.tolerance && !task->reference_too_slow)
        data->reference_seconds = seconds;
    else
        pl_graph_free_values(&data->optimum);
    return status == PL_STOPPED ? PL_OK : status;
}

static void consult_reference(pl_task *task, pl_optimize_task *data)
{
    if (pl_spec_text(&task->spec, "steps", NULL))
        task->expected = PL_NOT_CONVERGED;
    if (data->stop_after >= 0 && data->stop_after <= data->options.max_steps)
        task->expected = PL_STOPPED;
    task->reference_too_slow = task->size > MOST_TIMED_FACTORS;
    bool quickly = task->reference_too_slow && !task->spec.is_file &&
                   task->problem->graph.model == PL_BAL_SCENE;
    if (quickly)
        task->note = "a large generated scene, so the reference stops at a gain of 0.01% a step";
    pl_status status = find_optimum(task, data, quickly);
    pl_summary summary = data->reference.summary;
    data->initial_cost = summary.initial_cost;
    data->best_cost = summary.cost;
    data->rounding =
        pl_reference_cost_rounding(&task->problem->graph, summary.initial_cost, task->precision);
    if (status == PL_NOT_FINITE)
        task->expected = status;
    else if (status != PL_OK && task->expected == PL_OK)
        task->skip = "the reference does not converge on this problem";
}

static bool prepare(pl_task *task, pl_error *error)
{
    if (!suits(task->problem))
        return pl_raise(error, PL_EXIT_USAGE,
                        "optimize needs a scene or a pose graph, and this problem is neither");
    pl_problem_make_graph(task->problem);
    pl_optimize_task *data = task->data = PL_NEW(pl_optimize_task, 1);
    if (!read_parameters(task, data, error))
        return false;
    declare_graph(task, &task->problem->graph);
    if (pl_spec_text(&task->spec, "invalid", NULL)) {
        make_invalid(&task->spec, &data->options, &task->problem->graph);
        task->expected = PL_MISUSE;
    } else {
        consult_reference(task, data);
    }
    return true;
}

static void release(pl_task *task)
{
    if (task->data)
        pl_graph_free_values(&((pl_optimize_task *)task->data)->optimum);
    free(task->data);
}

/* The solver's own structure is part of the one call, and so of its time. */
static pl_status structure(pl_run *run)
{
    run->state = PL_NEW(pl_attempt, 1);
    return PL_OK;
}

static pl_status values(pl_run *run)
{
    (void)run;
    return PL_OK;
}

static bool note_progress(void *user, const pl_summary *summary)
{
    pl_attempt *state = user;
    pl_trace_note(&state->trace, summary);
    return summary->steps != state->stop_after;
}

static pl_status replay_reference(pl_run *run)
{
    const pl_optimize_task *data = run->task->data;
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        pl_dense result = {pl_group_numbers(&data->optimum, g), 1, data->optimum.group[g].values};
        if (result.rows > 0)
            pl_narrow(run->task->precision, &result, run->array[g], result.rows);
    }
    *(pl_attempt *)run->state = data->reference;
    run->replayed_seconds = data->reference_seconds;
    return PL_OK;
}

static pl_status solve(pl_run *run)
{
    const pl_optimize_task *data = run->task->data;
    if (run->context->solver == &pl_reference_solver && data->reference_seconds > 0)
        return replay_reference(run);
    pl_attempt *state = run->state;
    pl_nonlinear problem = pl_graph_view(&run->task->problem->graph);
    problem.precision = run->task->precision;
    problem.poses.values = run->array[PL_POSES];
    problem.points.values = run->array[PL_POINTS];
    problem.lenses.values = run->array[PL_LENSES];
    problem.lens_index = run->array[LENS_INDEX];
    problem.lens_kind = run->array[LENS_KIND];
    problem.first = run->array[FIRST];
    problem.second = run->array[SECOND];
    problem.measurements = run->array[MEASUREMENTS];
    problem.information = run->array[INFORMATION];

    pl_optimize_options options = data->options;
    options.progress = note_progress;
    options.user = state;
    state->stop_after = data->stop_after;
    pl_trace_start(&state->trace);
    pl_status status = pl_optimize(run->context, &problem, &options, &state->summary);
    run->outcome.iterations = state->summary.linear_iterations;
    return status;
}

static const pl_parameter parameters[] = {
    {"loss", "none|huber|cauchy", 0, 0, false, "the robust loss (none)"},
    {"loss-scale", NULL, 1e-6, 1e6, false, "the error at which that loss bends (1)"},
    {"fix", "cameras|points|intrinsics|some|nothing", 0, 0, false,
     "what is held; some is every third variable, and nothing frees a graph's first pose"},
    {"minima", "one|several", 0, 0, false,
     "whether a higher local minimum passes (files: several)"},
    {"steps", NULL, 0, 2, true, "a step limit that comes before convergence"},
    {"stop", NULL, 0, 2, true, "the step after which the progress function asks to stop"},
    {"invalid", "loss|tolerance|steps|index", 0, 0, false, "a misuse that must be refused"},
    {0},
};

const pl_operation pl_optimize_operation = {
    .name = "optimize",
    .parameters = parameters,
    .headline = PL_TIME_WHOLE_CALL,
    .offered_by = offered_by,
    .suits = suits,
    .prepare = prepare,
    .release = release,
    .structure = structure,
    .values = values,
    .solve = solve,
    .judge = pl_optimize_judge,
    .annotate = pl_optimize_annotate,
};
