/* The reference solver's dense operations. They compute in double precision, whatever the tag. */
#include "reference/reference.h"

#include "common/memory.h"
#include "reference/cholesky.h"
#include "reference/convert.h"
#include "reference/qr.h"

#include <stdlib.h>

typedef struct dense_solver {
    pl_dense_shape shape;
    pl_cholesky_factor *cholesky; /* one of these two is set */
    pl_qr_factor *qr;
    double *a, *b, *x; /* widened copies */
    bool factorized;
    pl_status status; /* the first failure since the last wait */
    int64_t pivot;
} dense_solver;

static dense_solver *create(const pl_dense_shape *shape)
{
    dense_solver *solver = PL_NEW(dense_solver, 1);
    solver->shape = *shape;
    solver->b = PL_NEW(double, (shape->rows * shape->max_rhs));
    solver->x = PL_NEW(double, (shape->cols * shape->max_rhs));
    return solver;
}

static pl_status create_cholesky(pl_context *context, const pl_dense_shape *shape, void **self)
{
    (void)context;
    dense_solver *solver = create(shape);
    solver->cholesky = pl_cholesky_factor_create(shape->cols);
    *self = solver;
    return PL_OK;
}

static pl_status create_qr(pl_context *context, const pl_dense_shape *shape, void **self)
{
    if (shape->rows > INT32_MAX)
        return pl_fail(context, PL_UNSUPPORTED, "LAPACK counts rows in 32 bits");
    dense_solver *solver = create(shape);
    solver->qr = pl_qr_factor_create(shape->rows, shape->cols);
    *self = solver;
    return PL_OK;
}

static void destroy(void *self)
{
    dense_solver *solver = self;
    pl_cholesky_factor_destroy(solver->cholesky);
    pl_qr_factor_destroy(solver->qr);
    free(solver->a);
    free(solver->b);
    free(solver->x);
    free(solver);
}

static void report(dense_solver *solver, pl_status status, int64_t pivot)
{
    if (solver->status == PL_OK) {
        solver->status = status;
        solver->pivot = pivot;
    }
}

/* The caller's own array, where that already holds unpadded doubles. */
static pl_dense matrix_of(dense_solver *solver, void *a, int64_t lda)
{
    const pl_dense_shape *shape = &solver->shape;
    if (shape->precision == PL_F64 && lda == shape->rows)
        return (pl_dense){shape->rows, shape->cols, a};
    if (!solver->a)
        solver->a = PL_NEW(double, (shape->rows * shape->cols));
    pl_dense matrix = {shape->rows, shape->cols, solver->a};
    pl_widen(shape->precision, a, lda, &matrix);
    return matrix;
}

static pl_status factorize_qr(dense_solver *solver, const pl_dense *a)
{
    pl_status status = pl_qr_factor_compute(solver->qr, a);
    double limit = PL_RANK_LIMIT * pl_roundoff(solver->shape.precision);
    return status == PL_OK && pl_qr_rank_ratio(solver->qr) <= limit ? PL_RANK_DEFICIENT : status;
}

static pl_status factorize(void *self, void *a, int64_t lda)
{
    dense_solver *solver = self;
    pl_dense matrix = matrix_of(solver, a, lda);
    int64_t pivot = 0;
    pl_status status = solver->qr ? factorize_qr(solver, &matrix)
                                  : pl_cholesky_factor_compute(solver->cholesky, &matrix, &pivot);
    solver->factorized = status == PL_OK;
    report(solver, status, pivot);
    return PL_OK;
}

static pl_status solve(void *self, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    dense_solver *solver = self;
    const pl_dense_shape *shape = &solver->shape;
    if (!solver->factorized)
        return PL_OK; /* the factorisation's failure is waiting to be reported */

    pl_dense rhs = {shape->rows, count, solver->b};
    pl_dense solution = {shape->cols, count, solver->x};
    pl_widen(shape->precision, b, ldb, solver->qr ? &rhs : &solution);
    pl_status status = solver->qr ? pl_qr_factor_solve(solver->qr, &rhs, &solution)
                                  : pl_cholesky_factor_solve(solver->cholesky, &solution);
    report(solver, status, 0);
    if (!pl_narrow(shape->precision, &solution, x, ldx))
        report(solver, PL_NOT_FINITE, 0);
    return PL_OK;
}

static pl_status wait_for(void *self, pl_outcome *outcome)
{
    dense_solver *solver = self;
    pl_status status = solver->status;
    outcome->pivot = solver->pivot;
    solver->status = PL_OK;
    solver->pivot = 0;
    return status;
}

const pl_dense_ops pl_reference_cholesky = {create_cholesky, factorize, solve, wait_for, destroy};
const pl_dense_ops pl_reference_qr = {create_qr, factorize, solve, wait_for, destroy};
