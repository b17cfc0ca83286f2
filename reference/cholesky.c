/* Reference answers for dense positive definite systems. */
#include "reference/cholesky.h"

#include "common/memory.h"
#include "reference/compress.h"
#include "reference/dense_error.h"
#include "reference/estimate.h"
#include "reference/extended.h"
#include "reference/sparse_cholesky.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

/* A full triangle of order 1023. Past it, CHOLMOD only adds copies to LAPACK's own work. */
enum { MOST_FOR_CHOLMOD = 1 << 19 };

struct pl_cholesky_factor {
    int64_t size;
    pl_columns columns;
    pl_sparse_cholesky *sparse; /* analysed for the pattern of `columns` */
    double *dense;
    bool is_sparse;
};

pl_cholesky_factor *pl_cholesky_factor_create(int64_t size)
{
    pl_cholesky_factor *factor = PL_NEW(pl_cholesky_factor, 1);
    factor->size = size;
    return factor;
}

void pl_cholesky_factor_destroy(pl_cholesky_factor *factor)
{
    if (!factor)
        return;
    pl_sparse_cholesky_destroy(factor->sparse);
    pl_columns_free(&factor->columns);
    free(factor->dense);
    free(factor);
}

static bool same_pattern(const pl_columns *a, const pl_columns *b, int64_t size)
{
    return memcmp(a->start, b->start, (size_t)(size + 1) * sizeof *a->start) == 0 &&
           memcmp(a->row, b->row, (size_t)a->start[size] * sizeof *a->row) == 0;
}

/* Keeps the analysis while the pattern stays, as a user of CHOLMOD would. */
static bool factorize_with_cholmod(pl_cholesky_factor *factor, const pl_dense *a)
{
    pl_columns columns;
    if (!pl_compress(a, true, MOST_FOR_CHOLMOD, &columns))
        return false;
    if (factor->sparse && same_pattern(&columns, &factor->columns, a->cols)) {
        memcpy(factor->columns.values, columns.values,
               (size_t)columns.start[a->cols] * sizeof *columns.values);
        pl_columns_free(&columns);
    } else {
        pl_sparse_cholesky_destroy(factor->sparse);
        pl_columns_free(&factor->columns);
        factor->columns = columns;
        pl_triangle pattern = {a->cols, columns.start, columns.row, false};
        factor->sparse = pl_sparse_cholesky_analyze(&pattern, PL_ORDER_FOR_SPARSITY);
    }
    return factor->sparse &&
           pl_sparse_cholesky_factorize(factor->sparse, factor->columns.values) == PL_OK;
}

static pl_status factorize_with_lapack(pl_cholesky_factor *factor, const pl_dense *a,
                                       int64_t *pivot)
{
    int64_t n = a->cols;
    if (!factor->dense)
        factor->dense = PL_NEW(double, n *n);

    int64_t bad_columns = 0;
#pragma omp parallel for schedule(static, 8) reduction(+ : bad_columns) if (n * n > PL_PARALLEL_WORK)
    for (int64_t j = 0; j < n; j++) {
        double *below = factor->dense + j * n + j;
        memcpy(below, pl_column(a, j) + j, (size_t)(n - j) * sizeof *below);
        bad_columns += !pl_all_finite(below, n - j);
    }
    if (bad_columns > 0)
        return PL_NOT_FINITE;
    *pivot = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, factor->dense, (int)n);
    return *pivot == 0 ? PL_OK : PL_NOT_POSITIVE_DEFINITE;
}

pl_status pl_cholesky_factor_compute(pl_cholesky_factor *factor, const pl_dense *a, int64_t *pivot)
{
    *pivot = 0;
    if (factor->size == 0)
        return PL_OK;
    /* CHOLMOD reorders the columns, so after a failure it is LAPACK that finds the first pivot. */
    factor->is_sparse = factorize_with_cholmod(factor, a);
    return factor->is_sparse ? PL_OK : factorize_with_lapack(factor, a, pivot);
}

pl_status pl_cholesky_factor_solve(pl_cholesky_factor *factor, pl_dense *x)
{
    int n = (int)factor->size;
    if (n == 0)
        return PL_OK;
    if (factor->is_sparse)
        return pl_sparse_cholesky_solve(factor->sparse, x->cols, x->values, x->values);
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', n, (int)x->cols, factor->dense, n, x->values, n);
    return pl_all_finite(x->values, x->rows * x->cols) ? PL_OK : PL_NOT_FINITE;
}

static void apply_matrix(const void *matrix, bool transposed, double *v)
{
    (void)transposed;
    const pl_dense *a = matrix;
    int n = (int)a->cols;
    double *copy = pl_duplicate(v, n, sizeof *v);
    cblas_dsymv(CblasColMajor, CblasLower, n, 1, a->values, n, copy, 1, 0, v, 1);
    free(copy);
}

typedef struct scaled_inverse {
    pl_cholesky_factor *factor;
    double scale;
} scaled_inverse;

static void apply_inverse(const void *matrix, bool transposed, double *v)
{
    (void)transposed;
    const scaled_inverse *inverse = matrix;
    pl_dense x = {inverse->factor->size, 1, v};
    cblas_dscal((int)x.rows, inverse->scale, v, 1);
    pl_cholesky_factor_solve(inverse->factor, &x);
}

double pl_cholesky_condition(pl_cholesky_factor *factor, const pl_dense *a)
{
    /* Half of the norm goes in before the solve and half after, so that neither end overflows. */
    scaled_inverse inverse = {factor, sqrt(pl_estimate_norm(apply_matrix, a, a->cols))};
    return inverse.scale * pl_estimate_norm(apply_inverse, &inverse, a->cols);
}

/* The first bad pivot once the diagonal is multiplied by `scale`, or 0 if there is none. */
static int64_t pivot_with_diagonal(pl_cholesky_factor *factor, const pl_dense *a, double scale)
{
    pl_dense moved = {a->rows, a->cols, pl_duplicate(a->values, a->rows * a->cols, sizeof(double))};
    for (int64_t j = 0; j < a->cols; j++)
        pl_column(&moved, j)[j] *= scale;
    int64_t pivot = 0;
    pl_cholesky_factor_compute(factor, &moved, &pivot);
    free(moved.values);
    return pivot;
}

pl_definiteness pl_cholesky_classify(const pl_dense *a, double roundoff)
{
    /* A solver within the limit has factorised a matrix about this far from A, relative to D. */
    double margin = pl_dense_limit(a->cols) * roundoff;
    pl_cholesky_factor *factor = pl_cholesky_factor_create(a->cols);
    int64_t earliest = pivot_with_diagonal(factor, a, 1 - margin);
    int64_t latest = earliest == 0 ? 0 : pivot_with_diagonal(factor, a, 1 + margin);
    pl_cholesky_factor_destroy(factor);
    return (pl_definiteness){
        .surely_positive = earliest == 0,
        .surely_not = latest != 0,
        .pivot = earliest == latest ? latest : 0,
    };
}
