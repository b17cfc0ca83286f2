/* The API of the Schur step, for scenes and for block Jacobians. */
#include "solvers/api/checks.h"
#include "solvers/api/jacobian.h"

enum { CAMERA_INDEX, POINT_INDEX, CAMERAS, POINTS, PIXELS };
enum { STEP = PL_JACOBIAN_ARRAYS, PART_IN, PART_OUT };
enum { EITHER_PLAN = PL_SCHUR_PLAN | PL_BLOCK_SCHUR_PLAN };

static pl_status reserve_outputs(pl_plan *plan, int64_t reduced, int64_t unknowns)
{
    PL_API_TRY(pl_vector_reserve(plan, STEP, "step", unknowns));
    PL_API_TRY(pl_vector_reserve(plan, PART_IN, "in", reduced));
    return pl_vector_reserve(plan, PART_OUT, "out", reduced);
}

static pl_status check_scene(pl_context *context, const pl_scene_pattern *scene)
{
    PL_API_TRY(pl_check_size(context, "cameras", scene->cameras, 0));
    PL_API_TRY(pl_check_size(context, "points", scene->points, 0));
    PL_API_TRY(pl_check_size(context, "observations", scene->observations, 0));
    PL_API_TRY(pl_check_size(context, "the number of unknowns",
                             PL_CAMERA_SIZE * scene->cameras + PL_POINT_SIZE * scene->points, 0));
    PL_API_TRY(pl_check_indices(context, "camera_index", scene->camera_index, scene->observations,
                                scene->cameras));
    return pl_check_indices(context, "point_index", scene->point_index, scene->observations,
                            scene->points);
}

static pl_status reserve_scene(pl_plan *plan, pl_scene_pattern *scene)
{
    int64_t reduced = PL_CAMERA_SIZE * scene->cameras;
    int64_t eliminated = PL_POINT_SIZE * scene->points;
    int64_t count = scene->observations;
    PL_API_TRY(pl_vector_reserve(plan, CAMERAS, "cameras", reduced));
    PL_API_TRY(pl_vector_reserve(plan, POINTS, "points", eliminated));
    PL_API_TRY(pl_vector_reserve(plan, PIXELS, "pixels", PL_PIXEL_SIZE * count));
    PL_API_TRY(reserve_outputs(plan, reduced, reduced + eliminated));
    PL_API_TRY(pl_indices_upload(plan, CAMERA_INDEX, "camera_index", count, &scene->camera_index));
    return pl_indices_upload(plan, POINT_INDEX, "point_index", count, &scene->point_index);
}

static pl_status build(pl_plan *plan, const void *structure)
{
    pl_context *context = plan->context;
    pl_scene_pattern scene = *(const pl_scene_pattern *)structure;
    const pl_schur_ops *ops = context->solver->schur;
    if (!ops)
        return pl_plan_lacks(plan, "schur");
    if (!ops->create || !ops->set_values || !ops->set_damping || !ops->solve || !ops->wait ||
        !ops->destroy)
        return pl_plan_incomplete(plan, "schur");
    PL_API_TRY(pl_plan_set_precision(plan, scene.precision));
    PL_API_TRY(check_scene(context, &scene));
    PL_API_TRY(reserve_scene(plan, &scene));

    plan->ops.schur = ops;
    plan->calls.set_damping = ops->set_damping;
    plan->calls.solve_step = ops->solve;
    plan->calls.apply = ops->apply;
    plan->wait = ops->wait;
    plan->destroy = ops->destroy;
    pl_call_begin(context);
    return pl_call_end(context, ops->create(context, &scene, &plan->self), NULL);
}

pl_status pl_schur_create(pl_context *context, const pl_scene_pattern *pattern, pl_plan **plan)
{
    return pl_plan_create(context, PL_SCHUR_PLAN, build, pattern, plan);
}

typedef struct block_request {
    const pl_jacobian_pattern *pattern;
    int64_t kept;
} block_request;

static pl_status build_for_blocks(pl_plan *plan, const void *structure)
{
    const block_request *asked = structure;
    pl_context *context = plan->context;
    pl_jacobian_pattern pattern = *asked->pattern;
    const pl_block_schur_ops *ops = context->solver->block_schur;
    if (!ops)
        return pl_plan_lacks(plan, "block-schur");
    if (!ops->create || !ops->set_values || !ops->set_damping || !ops->solve || !ops->wait ||
        !ops->destroy)
        return pl_plan_incomplete(plan, "block-schur");
    int64_t reduced = 0;
    PL_API_TRY(pl_plan_set_precision(plan, pattern.precision));
    PL_API_TRY(pl_check_jacobian(context, &pattern, asked->kept, &reduced));
    PL_API_TRY(pl_jacobian_reserve(plan, &pattern));
    PL_API_TRY(reserve_outputs(plan, reduced, pattern.cols));

    plan->calls.set_jacobian = ops->set_values;
    plan->calls.set_damping = ops->set_damping;
    plan->calls.solve_step = ops->solve;
    plan->calls.apply = ops->apply;
    plan->wait = ops->wait;
    plan->destroy = ops->destroy;
    pl_call_begin(context);
    return pl_call_end(context, ops->create(context, &pattern, asked->kept, &plan->self), NULL);
}

pl_status pl_block_schur_create(pl_context *context, const pl_jacobian_pattern *pattern,
                                int64_t kept, pl_plan **plan)
{
    block_request asked = {pattern, kept};
    return pl_plan_create(context, PL_BLOCK_SCHUR_PLAN, build_for_blocks, pattern ? &asked : NULL,
                          plan);
}

pl_status pl_set_scene(pl_plan *plan, const pl_scene_values *values)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, PL_SCHUR_PLAN, PL_HAS_STRUCTURE));
    if (!values)
        return pl_fail(plan->context, PL_MISUSE, "values is NULL");
    pl_argument cameras = pl_vector_argument(plan, CAMERAS, values->cameras);
    pl_argument points = pl_vector_argument(plan, POINTS, values->points);
    pl_argument pixels = pl_vector_argument(plan, PIXELS, values->pixels);
    PL_API_TRY(pl_argument_check(plan, cameras));
    PL_API_TRY(pl_argument_check(plan, points));
    PL_API_TRY(pl_argument_check(plan, pixels));

    plan->stage = PL_HAS_STRUCTURE;
    PL_API_TRY(pl_argument_upload(plan, cameras));
    PL_API_TRY(pl_argument_upload(plan, points));
    PL_API_TRY(pl_argument_upload(plan, pixels));
    pl_scene_values placed = {
        .cameras = pl_argument_placed(plan, cameras).data,
        .points = pl_argument_placed(plan, points).data,
        .pixels = pl_argument_placed(plan, pixels).data,
    };
    pl_call_begin(plan->context);
    return pl_plan_advance(plan, plan->ops.schur->set_values(plan->self, &placed), PL_HAS_VALUES);
}

pl_status pl_set_damping(pl_plan *plan, pl_damping damping)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, EITHER_PLAN | PL_HESSIAN_PLAN, PL_HAS_VALUES));
    PL_API_TRY(pl_check_damping(plan->context, damping));
    pl_call_begin(plan->context);
    return pl_plan_advance(plan, plan->calls.set_damping(plan->self, damping), PL_HAS_DAMPING);
}

pl_status pl_schur_solve(pl_plan *plan, const pl_pcg_options *options, void *step)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, EITHER_PLAN, PL_HAS_DAMPING));
    pl_pcg_options chosen = options ? *options : pl_pcg_defaults(plan->precision);
    pl_argument out = pl_vector_argument(plan, STEP, step);
    PL_API_TRY(pl_check_pcg_options(plan->context, &chosen));
    PL_API_TRY(pl_argument_check(plan, out));

    pl_call_begin(plan->context);
    pl_status status =
        plan->calls.solve_step(plan->self, &chosen, pl_argument_placed(plan, out).data);
    PL_API_TRY(pl_call_end(plan->context, status, NULL));
    return pl_argument_download(plan, out);
}

pl_status pl_schur_apply(pl_plan *plan, pl_schur_part part, const void *in, void *out)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, EITHER_PLAN, PL_HAS_DAMPING));
    pl_context *context = plan->context;
    if (part != PL_SCHUR_PRODUCT && part != PL_SCHUR_RHS && part != PL_SCHUR_PRECONDITIONER)
        return pl_fail(context, PL_MISUSE, "%d is no part of the reduced system", (int)part);
    if (!plan->calls.apply)
        return pl_fail(context, PL_UNSUPPORTED, "solver '%s' does not expose its reduced system",
                       context->solver->name);
    pl_argument input = pl_vector_argument(plan, PART_IN, in);
    pl_argument output = pl_vector_argument(plan, PART_OUT, out);
    if (part == PL_SCHUR_RHS)
        input.cols = 0;
    PL_API_TRY(pl_arguments_check(plan, input, output));

    PL_API_TRY(pl_argument_upload(plan, input));
    pl_call_begin(context);
    pl_status status = plan->calls.apply(plan->self, part, pl_argument_placed(plan, input).data,
                                         pl_argument_placed(plan, output).data);
    PL_API_TRY(pl_call_end(context, status, NULL));
    return pl_argument_download(plan, output);
}
