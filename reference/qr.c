/* Reference answers for dense least squares, from LAPACK. */
#include "reference/qr.h"

#include "common/memory.h"
#include "reference/estimate.h"
#include "reference/extended.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

/* dgeqrt factors its panels by recursion, and on tall matrices is far quicker than dgeqrf. */
enum { PANEL_COLS = 64 };

static int panel_cols(const pl_qr_factor *factor)
{
    return (int)(factor->unit_r.cols < PANEL_COLS ? factor->unit_r.cols : PANEL_COLS);
}

pl_qr_factor *pl_qr_factor_create(int64_t rows, int64_t cols)
{
    pl_qr_factor *factor = PL_NEW(pl_qr_factor, 1);
    factor->reflectors = (pl_dense){rows, cols, PL_NEW(double, (rows * cols))};
    factor->unit_r = (pl_dense){cols, cols, PL_NEW(double, (cols * cols))};
    factor->block_factors = PL_NEW(double, (PANEL_COLS * cols));
    factor->column_scale = PL_NEW(pl_extended, cols);
    factor->column_norm = PL_NEW(pl_extended, cols);
    factor->largest = factor->smallest = 1;
    return factor;
}

void pl_qr_factor_destroy(pl_qr_factor *factor)
{
    if (!factor)
        return;
    free(factor->reflectors.values);
    free(factor->unit_r.values);
    free(factor->block_factors);
    free(factor->column_scale);
    free(factor->column_norm);
    free(factor);
}

/* Copies the columns, scaled exactly to entries near 1, out of reach of overflow and underflow.
 * False if an entry is not finite. */
static bool copy_scaled(const pl_dense *from, pl_dense *to, pl_extended *scales)
{
    int64_t bad_columns = 0;
#pragma omp parallel for reduction(+ : bad_columns) if (from->rows * from->cols > PL_PARALLEL_WORK)
    for (int64_t j = 0; j < from->cols; j++) {
        const double *column = pl_column(from, j);
        double largest = DBL_MIN;
#pragma omp simd reduction(max : largest)
        for (int64_t i = 0; i < from->rows; i++)
            largest = fabs(column[i]) > largest ? fabs(column[i]) : largest;
        double scale = isfinite(largest) ? ldexp(1, -ilogb(largest)) : 1;
        double *copy = pl_column(to, j);
        for (int64_t i = 0; i < from->rows; i++)
            copy[i] = column[i] * scale;
        scales[j] = scale;
        bad_columns += !pl_all_finite(copy, from->rows);
    }
    return bad_columns == 0;
}

static void normalize_r(pl_qr_factor *factor)
{
    int64_t n = factor->unit_r.cols;
#pragma omp parallel for schedule(static, 8) if (n * n > PL_PARALLEL_WORK)
    for (int64_t j = 0; j < n; j++) {
        const double *column = pl_column(&factor->reflectors, j);
        double norm = (double)pl_norm(column, j + 1);
        if (norm == 0)
            norm = 1;
        for (int64_t i = 0; i <= j; i++)
            pl_column(&factor->unit_r, j)[i] = column[i] / norm;
        factor->column_norm[j] = norm / factor->column_scale[j];
    }
}

/* R diag(weights), or its inverse. */
typedef struct triangle {
    const pl_dense *r;
    const double *weights; /* NULL for ones */
    bool inverse;
} triangle;

static void apply_weights(const triangle *t, double *v)
{
    for (int64_t i = 0; t->weights && i < t->r->cols; i++)
        v[i] = t->inverse ? v[i] / t->weights[i] : v[i] * t->weights[i];
}

static void apply_triangle(const void *matrix, bool transposed, double *v)
{
    const triangle *t = matrix;
    int n = (int)t->r->cols;
    bool weights_first = transposed == t->inverse;
    if (weights_first)
        apply_weights(t, v);
    (t->inverse ? cblas_dtrsv : cblas_dtrmv)(CblasColMajor, CblasUpper,
                                             transposed ? CblasTrans : CblasNoTrans, CblasNonUnit,
                                             n, t->r->values, n, v, 1);
    if (!weights_first)
        apply_weights(t, v);
}

static double triangle_norm(const pl_qr_factor *factor, const double *weights, bool inverse)
{
    triangle t = {&factor->unit_r, weights, inverse};
    return pl_estimate_norm(apply_triangle, &t, factor->unit_r.cols);
}

pl_status pl_qr_factor_compute(pl_qr_factor *factor, const pl_dense *a)
{
    if (a->cols == 0)
        return PL_OK;
    if (!copy_scaled(a, &factor->reflectors, factor->column_scale))
        return PL_NOT_FINITE;

    int m = (int)a->rows;
    int panel = panel_cols(factor);
    double *work = PL_NEW(double, (panel * a->cols));
    LAPACKE_dgeqrt_work(LAPACK_COL_MAJOR, m, (int)a->cols, panel, factor->reflectors.values, m,
                        factor->block_factors, panel, work);
    free(work);

    normalize_r(factor);
    factor->largest = triangle_norm(factor, NULL, false);
    factor->smallest = 1 / triangle_norm(factor, NULL, true);
    return PL_OK;
}

/* y = Q y for form 'N', or Q' y for 'T'. */
static void apply_q(const pl_qr_factor *factor, char form, pl_dense *y)
{
    int m = (int)y->rows;
    int panel = panel_cols(factor);
    double *work = PL_NEW(double, (panel * y->cols));
    LAPACKE_dgemqrt_work(LAPACK_COL_MAJOR, 'L', form, m, (int)y->cols, (int)factor->unit_r.cols,
                         panel, factor->reflectors.values, m, factor->block_factors, panel,
                         y->values, m, work);
    free(work);
}

void pl_qr_factor_residual(const pl_qr_factor *factor, pl_dense *b)
{
    if (factor->unit_r.cols == 0)
        return;
    apply_q(factor, 'T', b);
    for (int64_t k = 0; k < b->cols; k++)
        memset(pl_column(b, k), 0, (size_t)factor->unit_r.cols * sizeof(double));
    apply_q(factor, 'N', b);
}

pl_status pl_qr_factor_solve(const pl_qr_factor *factor, const pl_dense *b, pl_dense *x)
{
    if (x->rows == 0 || x->cols == 0)
        return PL_OK;
    pl_dense y = {b->rows, b->cols, PL_NEW(double, (b->rows * b->cols))};
    pl_extended *scales = PL_NEW(pl_extended, b->cols);
    bool finite = copy_scaled(b, &y, scales);
    apply_q(factor, 'T', &y);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)x->rows,
                (int)y.cols, 1, factor->reflectors.values, (int)y.rows, y.values, (int)y.rows);
    for (int64_t k = 0; k < x->cols; k++)
        for (int64_t j = 0; j < x->rows; j++)
            pl_column(x, k)[j] =
                (double)(pl_column(&y, k)[j] * factor->column_scale[j] / scales[k]);
    free(scales);
    free(y.values);
    return finite && pl_all_finite(x->values, x->rows * x->cols) ? PL_OK : PL_NOT_FINITE;
}

/* The 2-norm of A or of its pseudo-inverse. */
static pl_extended unscaled_norm(const pl_qr_factor *factor, bool inverse)
{
    int64_t n = factor->unit_r.cols;
    pl_extended longest = LDBL_MIN;
    for (int64_t j = 0; j < n; j++)
        longest = fmaxl(longest, factor->column_norm[j]);
    double *weights = PL_NEW(double, n);
    for (int64_t j = 0; j < n; j++)
        weights[j] = (double)(factor->column_norm[j] / longest);
    double norm = triangle_norm(factor, weights, inverse);
    free(weights);
    return inverse ? norm / longest : norm * longest;
}

pl_extended pl_qr_norm(const pl_qr_factor *factor)
{
    return unscaled_norm(factor, false);
}

double pl_qr_condition(const pl_qr_factor *factor)
{
    return (double)(unscaled_norm(factor, false) * unscaled_norm(factor, true));
}
