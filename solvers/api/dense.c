/* The API of the dense operations, cholesky and qr. */
#include "solvers/api/arrays.h"
#include "solvers/api/checks.h"

#include <inttypes.h>

enum { MATRIX, RIGHT_SIDES, SOLUTIONS };

static pl_status build(pl_plan *plan, const char *operation, const pl_dense_ops *ops,
                       pl_dense_shape shape)
{
    pl_context *context = plan->context;
    if (!ops)
        return pl_plan_lacks(plan, operation);
    if (!ops->create || !ops->factorize || !ops->solve || !ops->wait || !ops->destroy)
        return pl_plan_incomplete(plan, operation);
    PL_API_TRY(pl_plan_set_precision(plan, shape.precision));
    PL_API_TRY(pl_check_size(context, "cols", shape.cols, 0));
    PL_API_TRY(pl_check_size(context, "rows", shape.rows, shape.cols));
    PL_API_TRY(pl_check_size(context, "max_rhs", shape.max_rhs, 1));

    size_t size = pl_real_size(shape.precision);
    PL_API_TRY(pl_array_reserve(plan, MATRIX, "a", size, shape.rows, shape.cols));
    PL_API_TRY(pl_array_reserve(plan, RIGHT_SIDES, "b", size, shape.rows, shape.max_rhs));
    PL_API_TRY(pl_array_reserve(plan, SOLUTIONS, "x", size, shape.cols, shape.max_rhs));
    if (plan->staged)
        shape.may_overwrite = true; /* the solver sees only our copy */

    plan->ops.dense = ops;
    plan->wait = ops->wait;
    plan->destroy = ops->destroy;
    pl_call_begin(context);
    return pl_call_end(context, ops->create(context, &shape, &plan->self), NULL);
}

static pl_status build_cholesky(pl_plan *plan, const void *structure)
{
    const pl_dense_shape *shape = structure;
    if (shape->rows != shape->cols)
        return pl_fail(plan->context, PL_MISUSE,
                       "cholesky needs a square matrix, not %" PRId64 " x %" PRId64, shape->rows,
                       shape->cols);
    return build(plan, "cholesky", plan->context->solver->cholesky, *shape);
}

static pl_status build_qr(pl_plan *plan, const void *structure)
{
    return build(plan, "qr", plan->context->solver->qr, *(const pl_dense_shape *)structure);
}

pl_status pl_cholesky_create(pl_context *context, const pl_dense_shape *shape, pl_plan **plan)
{
    return pl_plan_create(context, PL_DENSE_PLAN, build_cholesky, shape, plan);
}

pl_status pl_qr_create(pl_context *context, const pl_dense_shape *shape, pl_plan **plan)
{
    return pl_plan_create(context, PL_DENSE_PLAN, build_qr, shape, plan);
}

pl_status pl_factorize(pl_plan *plan, void *a, int64_t lda)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, PL_DENSE_PLAN, PL_HAS_STRUCTURE));
    pl_argument matrix = {MATRIX, a, plan->arrays[MATRIX].cols, lda};
    PL_API_TRY(pl_argument_check(plan, matrix));

    plan->stage = PL_HAS_STRUCTURE;
    plan->factors_unconfirmed = true;
    PL_API_TRY(pl_argument_upload(plan, matrix));
    matrix = pl_argument_placed(plan, matrix);
    pl_call_begin(plan->context);
    pl_status status = plan->ops.dense->factorize(plan->self, matrix.data, matrix.leading);
    return pl_plan_advance(plan, status, PL_HAS_VALUES);
}

pl_status pl_solve(pl_plan *plan, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    PL_API_TRY(pl_plan_expect(plan, __func__, PL_DENSE_PLAN, PL_HAS_VALUES));
    int64_t max_rhs = plan->arrays[RIGHT_SIDES].cols;
    if (count < 0 || count > max_rhs)
        return pl_fail(plan->context, PL_MISUSE,
                       "count is %" PRId64 ", outside 0 to the plan's max_rhs of %" PRId64, count,
                       max_rhs);
    pl_argument right_sides = {RIGHT_SIDES, (void *)b, count, ldb};
    pl_argument solutions = {SOLUTIONS, x, count, ldx};
    PL_API_TRY(pl_arguments_check(plan, right_sides, solutions));
    if (count == 0)
        return PL_OK;

    PL_API_TRY(pl_argument_upload(plan, right_sides));
    pl_argument in = pl_argument_placed(plan, right_sides);
    pl_argument out = pl_argument_placed(plan, solutions);
    pl_call_begin(plan->context);
    pl_status status =
        plan->ops.dense->solve(plan->self, count, in.data, in.leading, out.data, out.leading);
    PL_API_TRY(pl_call_end(plan->context, status, NULL));
    return pl_argument_download(plan, solutions);
}
