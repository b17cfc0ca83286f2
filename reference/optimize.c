/* The reference's own Levenberg-Marquardt. */
#include "reference/optimize.h"

#include "common/memory.h"
#include "reference/convert.h"
#include "reference/cost.h"
#include "reference/factor.h"
#include "reference/numbers.h"
#include "reference/stepper.h"

#include <stdlib.h>
#include <string.h>

/* Pose graphs do best with steps close to Gauss-Newton's. */
static const double SCENE_LAMBDA = 1e-4, GRAPH_LAMBDA = 1e-10;
static const double MIN_LAMBDA = 1e-14, HEAVY_LAMBDA = 1e-1, MAX_LAMBDA = 1e16;

typedef struct search {
    const pl_optimize_options *options;
    const pl_stepper *stepper;
    void *system;
    pl_graph *graph, trial;
    double *step;
    int rejections, small_steps; /* both in a row */
    bool solved;                 /* the last linear system */
} search;

static void copy_values(const pl_graph *from, pl_graph *to)
{
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        if (from->group[g].count > 0)
            memcpy(to->group[g].values, from->group[g].values,
                   pl_group_numbers(from, g) * sizeof(double));
}

static double cost_after_step(search *state)
{
    pl_graph *trial = &state->trial;
    const double *step = state->step;
    copy_values(state->graph, trial);
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        int size = pl_reference_step_size(trial->model, g);
        for (int64_t i = 0; i < trial->group[g].count; i++, step += size)
            if (pl_norm(step, size) != 0)
                pl_reference_move(trial->model, g, step, pl_variable(trial, g, i));
    }
    return pl_reference_graph_cost(trial, state->options->loss);
}

static void take_step(search *state, pl_summary *summary)
{
    if (state->rejections == 0)
        state->stepper->linearize(state->system, state->graph, state->options->loss);
    double predicted = NAN;
    state->solved = state->stepper->solve(state->system, summary->lambda, state->step, &predicted);
    double cost = state->solved ? cost_after_step(state) : NAN;
    double gain = summary->cost - cost, small = state->options->tolerance * summary->cost;
    bool is_small = fabs(gain) <= small && predicted <= small && summary->lambda < HEAVY_LAMBDA;
    state->small_steps = is_small ? state->small_steps + 1 : 0;
    summary->steps++;
    if (gain > 0) {
        copy_values(&state->trial, state->graph);
        summary->cost = cost;
        double agreement = 2 * gain / predicted - 1; /* Nielsen's rule */
        summary->lambda =
            fmax(MIN_LAMBDA, summary->lambda * fmin(2, fmax(0.1, 1 - pow(agreement, 3))));
        state->rejections = 0;
    } else {
        summary->rejected_steps++;
        summary->lambda = ldexp(summary->lambda, ++state->rejections);
    }
}

static pl_status descend(search *state, pl_summary *summary)
{
    const pl_optimize_options *options = state->options;
    while (!options->progress || options->progress(options->user, summary)) {
        if (state->small_steps >= 2 || summary->cost <= 0x1p-106 * summary->initial_cost)
            return PL_OK;
        if (summary->lambda > MAX_LAMBDA)
            return state->solved ? PL_OK : PL_NOT_POSITIVE_DEFINITE;
        if (summary->steps >= options->max_steps)
            return PL_NOT_CONVERGED;
        take_step(state, summary);
    }
    return PL_STOPPED;
}

pl_status pl_reference_minimize(pl_graph *graph, const pl_optimize_options *options,
                                pl_summary *summary)
{
    double cost = pl_reference_graph_cost(graph, options->loss);
    double lambda = pl_is_pose_graph(graph->model) ? GRAPH_LAMBDA : SCENE_LAMBDA;
    *summary = (pl_summary){.initial_cost = cost, .cost = cost, .lambda = lambda};
    int64_t numbers = 0;
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        numbers += pl_group_numbers(graph, g);
        if (!isfinite(cost) || !pl_all_finite(graph->group[g].values, pl_group_numbers(graph, g)))
            return PL_NOT_FINITE;
    }
    const pl_stepper *stepper =
        graph->model == PL_BAL_SCENE ? &pl_scene_stepper : &pl_normal_stepper;
    search state = {.options = options,
                    .stepper = stepper,
                    .system = stepper->create(graph),
                    .graph = graph,
                    .trial = pl_graph_fork(graph),
                    .step = PL_NEW(double, numbers)};
    pl_status status = descend(&state, summary);
    stepper->destroy(state.system);
    pl_graph_free_values(&state.trial);
    free(state.step);
    return status;
}

static double *widened(pl_precision precision, const void *from, int64_t count)
{
    double *to = PL_NEW(double, count);
    pl_widen_vector(precision, from, count, to);
    return to;
}

pl_status pl_reference_optimize(pl_context *context, const pl_nonlinear *problem,
                                const pl_optimize_options *options, pl_summary *summary)
{
    (void)context;
    const pl_variables *groups[PL_GROUPS] = {&problem->poses, &problem->points, &problem->lenses};
    pl_precision precision = problem->precision;
    pl_model_sizes sizes = pl_sizes_of(problem->model);
    pl_graph graph = {
        .model = problem->model,
        .lens_index = (int32_t *)problem->lens_index,
        .lens_kind = (int32_t *)problem->lens_kind,
        .factors = problem->factors,
        .first = (int32_t *)problem->first,
        .second = (int32_t *)problem->second,
        .measurements =
            widened(precision, problem->measurements, problem->factors * sizes.measurement),
        .information =
            widened(precision, problem->information, problem->factors * sizes.information),
    };
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        graph.group[g] = (pl_graph_variables){groups[g]->count, NULL, (bool *)groups[g]->fixed};
        graph.group[g].values = widened(precision, groups[g]->values, pl_group_numbers(&graph, g));
    }
    pl_status status = pl_reference_minimize(&graph, options, summary);
    bool has_result = status == PL_OK || status == PL_NOT_CONVERGED || status == PL_STOPPED;
    for (pl_group_id g = 0; g < PL_GROUPS && has_result; g++)
        pl_narrow_vector(precision, graph.group[g].values, pl_group_numbers(&graph, g),
                         groups[g]->values);
    pl_graph_free_values(&graph);
    free(graph.measurements);
    free(graph.information);
    return status;
}
