/* The API of hessian. */
#include "solvers/api/jacobian.h"

enum { COLUMN_START = PL_JACOBIAN_ARRAYS, ROW, VALUES, GRADIENT };

typedef struct request {
    const pl_jacobian_pattern *pattern;
    pl_hessian_options options;
    int64_t *nonzeros;
} request;

static pl_status build(pl_plan *plan, const void *structure)
{
    const request *asked = structure;
    pl_context *context = plan->context;
    pl_jacobian_pattern pattern = *asked->pattern;
    const pl_hessian_ops *ops = context->solver->hessian;
    if (!ops)
        return pl_plan_lacks(plan, "hessian");
    if (!ops->create || !ops->set_values || !ops->set_damping || !ops->export_pattern ||
        !ops->export_values || !ops->wait || !ops->destroy)
        return pl_plan_incomplete(plan, "hessian");
    int64_t cols = 0;
    PL_API_TRY(pl_plan_set_precision(plan, pattern.precision));
    PL_API_TRY(pl_check_jacobian(context, &pattern, pattern.variables, &cols));
    PL_API_TRY(pl_jacobian_reserve(plan, &pattern));

    plan->ops.hessian = ops;
    plan->calls.set_jacobian = ops->set_values;
    plan->calls.set_damping = ops->set_damping;
    plan->wait = ops->wait;
    plan->destroy = ops->destroy;
    int64_t nonzeros = 0;
    pl_call_begin(context);
    pl_status status = ops->create(context, &pattern, asked->options, &nonzeros, &plan->self);
    PL_API_TRY(pl_call_end(context, status, NULL));

    size_t index_size = asked->options.wide_indices ? sizeof(int64_t) : sizeof(int32_t);
    PL_API_TRY(pl_array_reserve(plan, COLUMN_START, "column_start", index_size, cols + 1, 1));
    PL_API_TRY(pl_array_reserve(plan, ROW, "row", index_size, nonzeros, 1));
    PL_API_TRY(pl_vector_reserve(plan, VALUES, "values", nonzeros));
    PL_API_TRY(pl_vector_reserve(plan, GRADIENT, "gradient", cols));
    if (asked->nonzeros)
        *asked->nonzeros = nonzeros;
    return PL_OK;
}

pl_status pl_hessian_create(pl_context *context, const pl_jacobian_pattern *pattern,
                            const pl_hessian_options *options, int64_t *nonzeros, pl_plan **plan)
{
    request asked = {pattern, options ? *options : (pl_hessian_options){0}, nonzeros};
    return pl_plan_create(context, PL_HESSIAN_PLAN, build, pattern ? &asked : NULL, plan);
}

/* An argument without columns is not wanted, and reaches the solver as NULL. */
static pl_status export(pl_plan *plan, pl_status (*call)(void *, void *, void *), pl_argument first,
                        pl_argument second)
{
    PL_API_TRY(pl_arguments_check(plan, first, second));
    pl_call_begin(plan->context);
    pl_status status = call(plan->self, first.cols ? pl_argument_placed(plan, first).data : NULL,
                            second.cols ? pl_argument_placed(plan, second).data : NULL);
    PL_API_TRY(pl_call_end(plan->context, status, NULL));
    PL_API_TRY(pl_argument_download(plan, first));
    return pl_argument_download(plan, second);
}

pl_status pl_hessian_pattern(pl_plan *plan, void *column_start, void *row)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, PL_HESSIAN_PLAN, PL_HAS_STRUCTURE));
    return export(plan, plan->ops.hessian->export_pattern,
                  pl_vector_argument(plan, COLUMN_START, column_start),
                  pl_vector_argument(plan, ROW, row));
}

pl_status pl_hessian_values(pl_plan *plan, void *values, void *gradient)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, PL_HESSIAN_PLAN, PL_HAS_VALUES));
    pl_argument first = pl_vector_argument(plan, VALUES, values);
    pl_argument second = pl_vector_argument(plan, GRADIENT, gradient);
    first.cols = values != NULL;
    second.cols = gradient != NULL;
    return export(plan, plan->ops.hessian->export_values, first, second);
}
