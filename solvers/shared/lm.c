/* The Levenberg-Marquardt loop of every solver and model. */
#include "solvers/shared/lm.h"

#include <math.h>

static const double MIN_LAMBDA = 1e-14, MAX_LAMBDA = 1e16;

/* Past this damping, a small step says nothing about convergence. */
static const double HEAVY_LAMBDA = 1e-1;

/* Past this one, it may only be the damping that keeps steps small, as beside one stiff factor. */
static const double SUSPECT_LAMBDA = 1e-4;

/* A fresh start confirms a minimum if it gains less than this many times the tolerance. */
static const double RESTART_GAIN = 100;

/* A step is kept if it gains at least this share of what the linear model promised. */
static const double MIN_GAIN = 1e-3;

/* A step that gains this many times its promise was too short, and may grow by up to this much. */
static const double SHORT_GAIN = 1.3, MOST_STRETCH = 16;

typedef struct policy {
    double first_lambda;
    double loosest, tightest; /* the forcing sequence's range of PCG tolerances */
    double confirming;        /* the tolerance after a small step */
    int64_t max_iterations;
} policy;

/* A long chain of poses bends at almost no cost, so its steps need little damping and close solves.
 */
static const policy scene_policy = {1e-4, 1e-1, 1e-1, 1e-2, 200};
static const policy graph_policy = {1e-10, 1e-3, 1e-6, 1e-6, 20000};

typedef struct loop {
    const policy *policy;
    pl_summary *summary;
    pl_pcg_options pcg;
    double progress;     /* the share of the cost that the latest accepted step removed */
    double growth;       /* of lambda at the next rejection */
    int small_steps;     /* in a row */
    double restarted_at; /* the cost when the damping last started afresh */
} loop;

static void reject(loop *state)
{
    state->summary->rejected_steps++;
    state->summary->lambda *= state->growth;
    state->growth *= 2;
}

/* Nielsen's rule, but quicker to drop a damping that the model does not need. */
static void accept(loop *state, double cost, double gain)
{
    pl_summary *summary = state->summary;
    state->progress = 1 - cost / summary->cost;
    summary->cost = cost;
    summary->lambda = fmax(MIN_LAMBDA, summary->lambda * fmax(0.1, 1 - pow(2 * gain - 1, 3)));
    state->growth = 2;
}

/* A loose solve serves while the cost falls, but must not pass for convergence. */
static double pcg_tolerance(const loop *state)
{
    const policy *rule = state->policy;
    if (state->small_steps > 0)
        return rule->confirming;
    return fmax(rule->tightest, rule->loosest * sqrt(fmin(1, state->progress)));
}

/* With large residuals J'J can overstate the curvature, and then each step covers only a little of
 * the way. The parabola that fits the step's slope and gain has its least at 1 / (2 - gain). */
static pl_status stretch_step(const pl_lm_backend *backend, double gain, pl_summary *summary)
{
    if (!backend->try_further || !(gain > SHORT_GAIN))
        return PL_OK;
    double stretch = 1 / fmax(2 - gain, 1 / MOST_STRETCH);
    double cost = NAN;
    pl_status status = backend->try_further(backend->self, stretch - 1, &cost);
    if (status == PL_OK && cost < summary->cost) {
        backend->accept(backend->self);
        summary->cost = cost;
    }
    return status;
}

static pl_status take_step(const pl_lm_backend *backend, double tolerance, loop *state)
{
    pl_summary *summary = state->summary;
    pl_lm_trial trial = {0};
    pl_damping damping = {PL_DAMP_DIAGONAL, summary->lambda};
    state->pcg.tolerance = pcg_tolerance(state);
    pl_status status = backend->try_step(backend->self, damping, &state->pcg, &trial);
    if (status != PL_OK)
        return status;
    summary->steps++;
    summary->linear_iterations += trial.iterations;

    bool solved = trial.status == PL_OK || trial.status == PL_NOT_CONVERGED;
    double decrease = summary->cost - trial.cost;
    double negligible = tolerance * summary->cost;
    if (solved && summary->lambda < HEAVY_LAMBDA && fabs(trial.predicted) <= negligible &&
        fabs(decrease) <= negligible)
        state->small_steps++;
    else
        state->small_steps = 0;
    if (solved && decrease > 0 && decrease >= MIN_GAIN * trial.predicted) {
        backend->accept(backend->self);
        accept(state, trial.cost, decrease / trial.predicted);
        return stretch_step(backend, decrease / trial.predicted, summary);
    }
    reject(state);
    return summary->lambda > MAX_LAMBDA && !solved ? trial.status : PL_OK;
}

/* Small steps under much damping count only once a fresh start has gained little. */
static void restart_if_held_back(loop *state, double tolerance)
{
    pl_summary *summary = state->summary;
    if (state->small_steps < 2 || summary->lambda <= SUSPECT_LAMBDA ||
        summary->cost >= (1 - RESTART_GAIN * tolerance) * state->restarted_at)
        return;
    state->restarted_at = summary->cost;
    state->small_steps = 0;
    state->growth = 2;
    summary->lambda = state->policy->first_lambda;
}

static bool has_converged(const loop *state, pl_precision precision)
{
    const pl_summary *summary = state->summary;
    /* A wild start is no measure of a perfect fit: a point near a camera's plane can cost 1e40. */
    double perfect = pl_roundoff(PL_F64) * pl_roundoff(precision) * fmin(1, summary->initial_cost);
    /* One small step may only be too damped; the second was taken with less. */
    return state->small_steps >= 2 || summary->lambda > MAX_LAMBDA || summary->cost <= perfect;
}

static pl_status iterate(const pl_lm_backend *backend, pl_precision precision,
                         const pl_optimize_options *options, loop *state)
{
    for (;;) {
        if (options->progress && !options->progress(options->user, state->summary))
            return PL_STOPPED;
        if (has_converged(state, precision))
            return PL_OK;
        if (state->summary->steps >= options->max_steps)
            return PL_NOT_CONVERGED;
        pl_status status = take_step(backend, options->tolerance, state);
        if (status != PL_OK)
            return status;
        restart_if_held_back(state, options->tolerance);
    }
}

/* Far from the origin, rounding to floats can cost more than the search gained. */
static pl_status hand_back(const pl_lm_backend *backend, pl_precision precision,
                           pl_summary *summary)
{
    if (precision == PL_F32 && backend->try_rounded) {
        pl_status status = backend->try_rounded(backend->self, &summary->cost);
        if (status != PL_OK || !(summary->cost <= summary->initial_cost)) {
            summary->cost = summary->initial_cost;
            return status;
        }
    }
    return backend->finish(backend->self);
}

pl_status pl_lm_minimize(const pl_lm_backend *backend, const pl_nonlinear *problem,
                         const pl_optimize_options *options, pl_summary *summary)
{
    const policy *chosen = pl_is_pose_graph(problem->model) ? &graph_policy : &scene_policy;
    loop state = {
        .policy = chosen,
        .summary = summary,
        .pcg = {chosen->loosest, chosen->max_iterations, INFINITY, PL_PRECONDITION_AUTO},
        .progress = 1,
        .growth = 2,
    };
    *summary = (pl_summary){.lambda = chosen->first_lambda};
    pl_status status = backend->start(backend->self, &summary->initial_cost);
    summary->cost = state.restarted_at = summary->initial_cost;
    if (status != PL_OK)
        return status;
    if (!isfinite(summary->cost))
        return PL_NOT_FINITE;

    status = iterate(backend, problem->precision, options, &state);
    if (status != PL_OK && status != PL_NOT_CONVERGED && status != PL_STOPPED)
        return status;
    pl_status written = hand_back(backend, problem->precision, summary);
    return written == PL_OK ? status : written;
}
