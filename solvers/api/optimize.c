/* The API of nonlinear least squares. */
#include "solvers/api/checks.h"
#include "solvers/api/origin.h"

#include <inttypes.h>
#include <math.h>

pl_optimize_options pl_optimize_defaults(void)
{
    return (pl_optimize_options){
        .loss = {PL_LOSS_SQUARED, 1},
        .tolerance = 1e-6,
        .max_steps = 500,
    };
}

static pl_status check_options(pl_context *context, const pl_optimize_options *options)
{
    pl_loss loss = options->loss;
    if (loss.kind != PL_LOSS_SQUARED && loss.kind != PL_LOSS_HUBER && loss.kind != PL_LOSS_CAUCHY)
        return pl_fail(context, PL_MISUSE, "%d is no loss", (int)loss.kind);
    if (loss.kind != PL_LOSS_SQUARED && !(loss.scale > 0 && isnormal(loss.scale * loss.scale)))
        return pl_fail(context, PL_MISUSE,
                       "the loss's scale is %g, and must be positive and finite", loss.scale);
    if (!(options->tolerance >= 0 && options->tolerance < 1))
        return pl_fail(context, PL_MISUSE, "tolerance is %g, and must be from 0 to below 1",
                       options->tolerance);
    if (options->max_steps < 0)
        return pl_fail(context, PL_MISUSE, "max_steps is negative");
    return PL_OK;
}

static pl_status check_array(pl_context *context, const char *name, int64_t count,
                             const void *values)
{
    PL_API_TRY(pl_check_size(context, name, count, 0));
    return count > 0 && !values ? pl_fail(context, PL_MISUSE, "the array of %s is NULL", name)
                                : PL_OK;
}

static pl_status check_sizes(pl_context *context, const pl_nonlinear *problem)
{
    bool is_graph = pl_is_pose_graph(problem->model);
    PL_API_TRY(check_array(context, "poses", problem->poses.count, problem->poses.values));
    PL_API_TRY(check_array(context, "points", problem->points.count, problem->points.values));
    PL_API_TRY(check_array(context, "lenses", problem->lenses.count, problem->lenses.values));
    PL_API_TRY(check_array(context, "measurements", problem->factors, problem->measurements));
    if (is_graph)
        PL_API_TRY(check_array(context, "information", problem->factors, problem->information));
    if (is_graph ? problem->points.count > 0 : problem->information != NULL)
        return pl_fail(context, PL_MISUSE, "only scenes have points, and only graphs information");
    if (problem->model != PL_COLMAP_SCENE && problem->lenses.count > 0)
        return pl_fail(context, PL_MISUSE, "only COLMAP scenes have lenses");
    int64_t numbers = pl_sizes_of(problem->model).pose * problem->poses.count +
                      PL_POINT_SIZE * problem->points.count + PL_LENS_SIZE * problem->lenses.count;
    return pl_check_size(context, "the number of unknowns", numbers, 0);
}

static pl_status check_indices(pl_context *context, const pl_nonlinear *problem)
{
    int64_t poses = problem->poses.count, lenses = problem->lenses.count;
    int64_t seconds = pl_is_pose_graph(problem->model) ? poses : problem->points.count;
    PL_API_TRY(pl_check_host_indices(context, "first", problem->first, problem->factors, poses));
    PL_API_TRY(
        pl_check_host_indices(context, "second", problem->second, problem->factors, seconds));
    for (int64_t k = 0; pl_is_pose_graph(problem->model) && k < problem->factors; k++)
        if (problem->first[k] == problem->second[k])
            return pl_fail(context, PL_MISUSE, "factor %" PRId64 " joins a pose to itself", k);
    if (problem->model != PL_COLMAP_SCENE)
        return PL_OK;
    PL_API_TRY(pl_check_host_indices(context, "lens_index", problem->lens_index, poses, lenses));
    return pl_check_host_indices(context, "lens_kind", problem->lens_kind, lenses, PL_OPENCV + 1);
}

/* Reading the indices on the host can take a GPU solver's time for several steps. */
static bool solver_checks_indices(const pl_context *context, const pl_nonlinear *problem)
{
    return (context->solver->capabilities & PL_CHECKS_BAL_INDICES) &&
           problem->model == PL_BAL_SCENE && problem->first && problem->second;
}

static pl_status check_problem(pl_context *context, const pl_nonlinear *problem)
{
    if ((unsigned)problem->model > PL_POSES_3D)
        return pl_fail(context, PL_MISUSE, "%d is no model", (int)problem->model);
    PL_API_TRY(pl_check_precision(context, problem->precision));
    PL_API_TRY(check_sizes(context, problem));
    return solver_checks_indices(context, problem) ? PL_OK : check_indices(context, problem);
}

pl_status pl_optimize(pl_context *context, const pl_nonlinear *problem,
                      const pl_optimize_options *options, pl_summary *summary)
{
    pl_summary unwanted;
    if (!summary)
        summary = &unwanted;
    *summary = (pl_summary){.initial_cost = NAN, .cost = NAN};
    if (!context || !pl_front_of(context)->usable)
        return PL_MISUSE; /* the message still says why the context failed */
    if (!problem)
        return pl_fail(context, PL_MISUSE, "problem is NULL");
    if (!context->solver->optimize)
        return pl_fail(context, PL_UNSUPPORTED, "solver '%s' has no optimize",
                       context->solver->name);
    pl_optimize_options chosen = options ? *options : pl_optimize_defaults();
    PL_API_TRY(check_options(context, &chosen));
    PL_API_TRY(check_problem(context, problem));

    pl_call_begin(context);
    pl_status status = pl_optimize_near_origin(context, problem, &chosen, summary);
    if (status == PL_MISUSE && solver_checks_indices(context, problem))
        (void)check_indices(context, problem); /* its message names the entry */
    if (status == PL_NOT_CONVERGED && context->message[0] == '\0')
        pl_fail(context, status, "not converged after %" PRId64 " steps, at a cost of %g",
                summary->steps, summary->cost);
    return pl_call_end(context, status, NULL);
}
