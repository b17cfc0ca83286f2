/* Dense Cholesky on LAPACK. A is scaled by powers of two to a diagonal near 1, which changes no
 * rounding but keeps the factorisation clear of under- and overflow. */
#include "solvers/cpu/cpu.h"
#include "solvers/cpu/dense_factor.h"
#include "solvers/cpu/object.h"
#include "solvers/shared/reals.h"

#include <math.h>

/* Below this size one thread copies the matrix before the others have woken. */
enum { PARALLEL_SIZE = 1024 };

typedef struct cholesky {
    pl_cpu_object object;
    int n;
    bool factored;
    double *scale;  /* S */
    double *factor; /* L, where L L' = S A S */
    double *columns;
} cholesky;

static pl_status create(pl_context *context, const pl_dense_shape *shape, void **self)
{
    cholesky *solver = pl_cpu_create(context, sizeof *solver, shape->precision, self);
    if (!solver)
        return PL_OUT_OF_MEMORY;
    solver->n = (int)shape->cols;
    solver->scale = pl_cpu_doubles(&solver->object, shape->cols);
    solver->factor = pl_cpu_doubles(&solver->object, shape->cols * shape->cols);
    solver->columns = pl_cpu_doubles(&solver->object, shape->cols * shape->max_rhs);
    return solver->object.workspace.status;
}

/* Copies the lower triangle of S A S, and tells whether that of A is finite. */
static bool load_scaled(cholesky *solver, const void *a, int64_t lda)
{
    pl_precision precision = solver->object.precision;
    int64_t n = solver->n;
    double *scale = solver->scale;
    for (int64_t j = 0; j < n; j++) {
        double diagonal = pl_load_real(precision, a, j * lda + j);
        scale[j] = isfinite(diagonal) && diagonal > 0 ? ldexp(1, -ilogb(diagonal) / 2) : 1;
    }
    bool finite = true;
#pragma omp parallel for schedule(static, 16) reduction(& : finite) if (n >= PARALLEL_SIZE)
    for (int64_t j = 0; j < n; j++) {
        double *column = solver->factor + j * n;
        finite &= pl_widen_reals(precision, a, j * lda + j, n - j, column + j);
        for (int64_t i = j; i < n; i++)
            column[i] = column[i] * scale[i] * scale[j];
    }
    return finite;
}

static pl_status factorize(void *self, void *a, int64_t lda)
{
    cholesky *solver = self;
    solver->factored = false;
    if (!load_scaled(solver, a, lda))
        return pl_cpu_report(&solver->object, PL_NOT_FINITE, 0);
    int pivot = pl_dense_factor(solver->n, solver->factor);
    solver->factored = pivot == 0;
    return pl_cpu_report(&solver->object, pivot ? PL_NOT_POSITIVE_DEFINITE : PL_OK, pivot);
}

static void scale_columns(cholesky *solver, int64_t count)
{
    for (int64_t k = 0; k < count; k++)
        for (int64_t i = 0; i < solver->n; i++)
            solver->columns[k * solver->n + i] *= solver->scale[i];
}

static pl_status solve(void *self, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    cholesky *solver = self;
    pl_precision precision = solver->object.precision;
    int64_t n = solver->n;
    if (!solver->factored || n == 0)
        return PL_OK; /* any failure is already waiting */
    bool finite = true;
    for (int64_t k = 0; k < count; k++)
        finite &= pl_widen_reals(precision, b, k * ldb, n, solver->columns + k * n);
    scale_columns(solver, count);
    pl_dense_substitute(solver->n, solver->factor, (int)count, solver->columns);
    scale_columns(solver, count);
    for (int64_t k = 0; k < count; k++)
        finite &= pl_narrow_reals(precision, solver->columns + k * n, n, x, k * ldx);
    return pl_cpu_report(&solver->object, finite ? PL_OK : PL_NOT_FINITE, 0);
}

const pl_dense_ops pl_cpu_cholesky = {create, factorize, solve, pl_cpu_wait, pl_cpu_destroy};
