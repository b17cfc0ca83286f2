/* The API of pcg. */
#include "solvers/api/checks.h"
#include "solvers/api/product.h"

/* Many libraries take half of a symmetric matrix, and pl_hessian_pattern gives one. */
static pl_status check_triangles(pl_context *context, const pl_sparse_pattern *pattern)
{
    bool above = false, below = false;
    for (int64_t row = 0; row < pattern->block_rows && !(above && below); row++)
        for (int32_t k = pattern->row_start[row]; k < pattern->row_start[row + 1]; k++) {
            above |= pattern->column[k] > row;
            below |= pattern->column[k] < row;
        }
    if (above == below)
        return PL_OK;
    return pl_fail(context, PL_MISUSE, "pcg needs both triangles, and the pattern has only the %s",
                   above ? "upper" : "lower");
}

static pl_status build(pl_plan *plan, const void *structure)
{
    pl_context *context = plan->context;
    pl_sparse_pattern pattern = *(const pl_sparse_pattern *)structure;
    const pl_pcg_ops *ops = context->solver->pcg;
    if (!ops)
        return pl_plan_lacks(plan, "pcg");
    if (!ops->create || !ops->set_values || !ops->solve || !ops->wait || !ops->destroy)
        return pl_plan_incomplete(plan, "pcg");
    if (pattern.block_rows != pattern.block_cols || pattern.block_height != pattern.block_width)
        return pl_fail(context, PL_MISUSE, "pcg needs a square matrix of square blocks");
    PL_API_TRY(pl_sparse_reserve(plan, &pattern, (pl_sparse_vector){"b", PL_SPARSE_ROWS},
                                 (pl_sparse_vector){"x", PL_SPARSE_COLS}));
    if (pl_front_of(context)->arrays == PL_HOST_MEMORY)
        PL_API_TRY(check_triangles(context, structure));

    plan->ops.pcg = ops;
    plan->calls.set_values = ops->set_values;
    plan->wait = ops->wait;
    plan->destroy = ops->destroy;
    pl_call_begin(context);
    return pl_call_end(context, ops->create(context, &pattern, &plan->self), NULL);
}

pl_status pl_pcg_create(pl_context *context, const pl_sparse_pattern *pattern, pl_plan **plan)
{
    return pl_plan_create(context, PL_PCG_PLAN, build, pattern, plan);
}

pl_status pl_pcg_solve(pl_plan *plan, const pl_pcg_options *options, const void *b, void *x)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, PL_PCG_PLAN, PL_HAS_VALUES));
    pl_pcg_options chosen = options ? *options : pl_pcg_defaults(plan->precision);
    pl_argument in = pl_vector_argument(plan, PL_SPARSE_INPUT, b);
    pl_argument out = pl_vector_argument(plan, PL_SPARSE_OUTPUT, x);
    PL_API_TRY(pl_check_pcg_options(plan->context, &chosen));
    PL_API_TRY(pl_arguments_check(plan, in, out));

    PL_API_TRY(pl_argument_upload(plan, in));
    pl_call_begin(plan->context);
    pl_status status = plan->ops.pcg->solve(plan->self, &chosen, pl_argument_placed(plan, in).data,
                                            pl_argument_placed(plan, out).data);
    PL_API_TRY(pl_call_end(plan->context, status, NULL));
    return pl_argument_download(plan, out);
}
