/* The API of the sparse products. */
#include "solvers/api/product.h"

#include "solvers/api/checks.h"

static pl_status reserve_vector(pl_plan *plan, int array, const pl_sparse_pattern *pattern,
                                pl_sparse_vector vector)
{
    int64_t length = vector.extent == PL_SPARSE_ROWS ? pattern->block_rows * pattern->block_height
                                                     : pattern->block_cols * pattern->block_width;
    return pl_vector_reserve(plan, array, vector.name, length);
}

pl_status pl_sparse_reserve(pl_plan *plan, pl_sparse_pattern *pattern, pl_sparse_vector input,
                            pl_sparse_vector output)
{
    PL_API_TRY(pl_plan_set_precision(plan, pattern->precision));
    PL_API_TRY(pl_check_sparse_pattern(plan->context, pattern));
    int64_t entries = pattern->blocks * pattern->block_height * pattern->block_width;
    PL_API_TRY(pl_vector_reserve(plan, PL_SPARSE_VALUES, "values", entries));
    PL_API_TRY(reserve_vector(plan, PL_SPARSE_INPUT, pattern, input));
    PL_API_TRY(reserve_vector(plan, PL_SPARSE_OUTPUT, pattern, output));
    PL_API_TRY(pl_indices_upload(plan, PL_SPARSE_ROW_START, "row_start", pattern->block_rows + 1,
                                 &pattern->row_start));
    return pl_indices_upload(plan, PL_SPARSE_COLUMN, "column", pattern->blocks, &pattern->column);
}

static pl_status build(pl_plan *plan, const char *operation, const pl_product_ops *ops,
                       const pl_sparse_pattern *given, pl_extent input, pl_extent output)
{
    pl_context *context = plan->context;
    pl_sparse_pattern pattern = *given;
    if (!ops)
        return pl_plan_lacks(plan, operation);
    if (!ops->create || !ops->set_values || !ops->multiply || !ops->wait || !ops->destroy)
        return pl_plan_incomplete(plan, operation);
    PL_API_TRY(pl_sparse_reserve(plan, &pattern, (pl_sparse_vector){"x", input},
                                 (pl_sparse_vector){"y", output}));

    plan->calls.set_values = ops->set_values;
    plan->ops.product = ops;
    plan->wait = ops->wait;
    plan->destroy = ops->destroy;
    pl_call_begin(context);
    return pl_call_end(context, ops->create(context, &pattern, &plan->self), NULL);
}

static pl_status build_spmv(pl_plan *plan, const void *pattern)
{
    return build(plan, "spmv", plan->context->solver->spmv, pattern, PL_SPARSE_COLS,
                 PL_SPARSE_ROWS);
}

static pl_status build_spmv_t(pl_plan *plan, const void *pattern)
{
    return build(plan, "spmv-t", plan->context->solver->spmv_t, pattern, PL_SPARSE_ROWS,
                 PL_SPARSE_COLS);
}

static pl_status build_normal(pl_plan *plan, const void *pattern)
{
    return build(plan, "normal", plan->context->solver->normal, pattern, PL_SPARSE_COLS,
                 PL_SPARSE_COLS);
}

pl_status pl_spmv_create(pl_context *context, const pl_sparse_pattern *pattern, pl_plan **plan)
{
    return pl_plan_create(context, PL_PRODUCT_PLAN, build_spmv, pattern, plan);
}

pl_status pl_spmv_t_create(pl_context *context, const pl_sparse_pattern *pattern, pl_plan **plan)
{
    return pl_plan_create(context, PL_PRODUCT_PLAN, build_spmv_t, pattern, plan);
}

pl_status pl_normal_create(pl_context *context, const pl_sparse_pattern *pattern, pl_plan **plan)
{
    return pl_plan_create(context, PL_PRODUCT_PLAN, build_normal, pattern, plan);
}

pl_status pl_set_values(pl_plan *plan, const void *values)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, PL_PRODUCT_PLAN | PL_PCG_PLAN, PL_HAS_STRUCTURE));
    pl_argument argument = pl_vector_argument(plan, PL_SPARSE_VALUES, values);
    PL_API_TRY(pl_argument_check(plan, argument));

    plan->stage = PL_HAS_STRUCTURE;
    PL_API_TRY(pl_argument_upload(plan, argument));
    pl_call_begin(plan->context);
    pl_status status = plan->calls.set_values(plan->self, pl_argument_placed(plan, argument).data);
    return pl_plan_advance(plan, status, PL_HAS_VALUES);
}

pl_status pl_multiply(pl_plan *plan, const void *x, void *y, pl_update update)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, PL_PRODUCT_PLAN, PL_HAS_VALUES));
    if (update != PL_ACCUMULATE && update != PL_OVERWRITE)
        return pl_fail(plan->context, PL_MISUSE, "%d is no kind of update", (int)update);
    pl_argument in = pl_vector_argument(plan, PL_SPARSE_INPUT, x);
    pl_argument out = pl_vector_argument(plan, PL_SPARSE_OUTPUT, y);
    PL_API_TRY(pl_arguments_check(plan, in, out));

    PL_API_TRY(pl_argument_upload(plan, in));
    if (update == PL_ACCUMULATE)
        PL_API_TRY(pl_argument_upload(plan, out));
    pl_call_begin(plan->context);
    pl_status status = plan->ops.product->multiply(plan->self, pl_argument_placed(plan, in).data,
                                                   pl_argument_placed(plan, out).data, update);
    PL_API_TRY(pl_call_end(plan->context, status, NULL));
    return pl_argument_download(plan, out);
}
