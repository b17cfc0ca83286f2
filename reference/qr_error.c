/* The backward error of a least-squares solution.
 *
 * With C holding A's column norms, U = A/C, s = |U|, v = sqrt(|C x|^2 + |b|^2 / s^2) and
 * f = |r| / v, it is |(U'U + f^2 I)^(-1/2) U'r| / (s v). */
#include "reference/dense_error.h"

#include "common/memory.h"
#include "reference/estimate.h"
#include "reference/extended.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

/* A smaller shift f can only raise the measure, and at most in proportion. So columns whose shifts
 * lie this close share one factorisation, and a shift this far under U's spectrum needs none. */
#define SHARED_SHIFTS 1.2
#define NEGLIGIBLE_SHIFT 0.01

enum { PANEL_COLS = 32 };

typedef struct unit_matrix {
    const pl_dense *a;
    const pl_extended *column_norm;
    double norm;
} unit_matrix;

/* What one right-hand side contributes. */
typedef struct column_error {
    int64_t col;
    double shift;
    double *gradient; /* U'r / (s v) */
} column_error;

static void apply_gram(const void *matrix, bool transposed, double *v)
{
    (void)transposed;
    const unit_matrix *unit = matrix;
    const pl_dense *a = unit->a;
    pl_extended *image = PL_NEW(pl_extended, a->rows);
    pl_extended *back = PL_NEW(pl_extended, a->cols);
    for (int64_t j = 0; j < a->cols; j++)
        v[j] = (double)(v[j] / unit->column_norm[j]);
    pl_extended_residual(a, v, NULL, image);
    pl_extended_transposed_product(a, image, back);
    for (int64_t j = 0; j < a->cols; j++)
        v[j] = (double)(-back[j] / unit->column_norm[j]);
    free(back);
    free(image);
}

static pl_extended solution_size(const unit_matrix *unit, const double *b, const double *x)
{
    pl_extended size = pl_norm(b, unit->a->rows) / unit->norm;
    size *= size;
    for (int64_t j = 0; j < unit->a->cols; j++)
        size += (unit->column_norm[j] * x[j]) * (unit->column_norm[j] * x[j]);
    return sqrtl(size);
}

static pl_measure relative_residual(const pl_dense *a, const pl_dense *b, const pl_dense *x)
{
    pl_extended *column_norm = pl_column_norms(a);
    unit_matrix unit = {a, column_norm, 0};
    unit.norm = sqrt(pl_estimate_norm(apply_gram, &unit, a->cols));

    pl_measure worst = {0};
    pl_extended *r = PL_NEW(pl_extended, a->rows);
    for (int64_t k = 0; k < x->cols; k++) {
        pl_extended_residual(a, pl_column(x, k), pl_column(b, k), r);
        pl_extended size = unit.norm * solution_size(&unit, pl_column(b, k), pl_column(x, k));
        pl_measure measure = {pl_ratio(pl_extended_norm(r, a->rows), size), 0, k};
        for (int64_t i = 0; i < a->rows; i++)
            if (fabsl(r[i]) > fabsl(r[measure.row]))
                measure.row = i;
        worst = pl_worse(worst, measure);
    }
    free(r);
    free(column_norm);
    return worst;
}

static int by_shift(const void *first, const void *second)
{
    double a = ((const column_error *)first)->shift;
    double b = ((const column_error *)second)->shift;
    return (a > b) - (a < b);
}

/* One for each column of x, by ascending shift. */
static column_error *column_errors(const unit_matrix *unit, const pl_dense *b, const pl_dense *x)
{
    const pl_dense *a = unit->a;
    column_error *errors = PL_NEW(column_error, x->cols);
    pl_extended *r = PL_NEW(pl_extended, a->rows);
    pl_extended *gradient = PL_NEW(pl_extended, a->cols);
    for (int64_t k = 0; k < x->cols; k++) {
        pl_extended_residual(a, pl_column(x, k), pl_column(b, k), r);
        pl_extended_transposed_product(a, r, gradient);
        pl_extended size = solution_size(unit, pl_column(b, k), pl_column(x, k));
        errors[k] = (column_error){k, pl_ratio(pl_extended_norm(r, a->rows), size),
                                   PL_NEW(double, a->cols)};
        for (int64_t j = 0; j < a->cols; j++)
            errors[k].gradient[j] = pl_ratio(gradient[j], unit->column_norm[j] * unit->norm * size);
    }
    free(gradient);
    free(r);
    qsort(errors, (size_t)x->cols, sizeof *errors, by_shift);
    return errors;
}

/* The triangle T with T'T = R'R + shift^2 I, as a new array, from a QR of R above shift I. */
static double *shifted_triangle(const pl_dense *r, double shift)
{
    int n = (int)r->cols;
    int panel = n < PANEL_COLS ? n : PANEL_COLS;
    double *triangle = pl_duplicate(r->values, r->rows * r->cols, sizeof *triangle);
    double *below = PL_NEW(double, (r->rows * r->cols));
    double *work = PL_NEW(double, (2 * r->cols * panel));
    for (int64_t j = 0; j < n; j++)
        below[j * n + j] = shift;
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, n, n, n, panel, triangle, n, below, n, work, panel,
                        work + r->cols * panel);
    free(work);
    free(below);
    return triangle;
}

/* The row is the unknown along which the cost falls fastest. */
static pl_measure weigh_gradient(const column_error *error, const double *triangle, int n)
{
    pl_measure measure = {0, (int64_t)cblas_idamax(n, error->gradient, 1), error->col};
    if (error->shift == 0)
        return measure;
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, n, triangle, n,
                error->gradient, 1);
    measure.value = (double)pl_norm(error->gradient, n);
    return measure;
}

static pl_measure karlson_walden(const pl_qr_factor *factor, const pl_dense *a, const pl_dense *b,
                                 const pl_dense *x)
{
    unit_matrix unit = {a, factor->column_norm, factor->largest};
    column_error *errors = column_errors(&unit, b, x);
    pl_measure worst = {0};
    double *shifted = NULL;
    double covered = NEGLIGIBLE_SHIFT * factor->smallest;
    for (int64_t k = 0; k < x->cols; k++) {
        if (errors[k].shift > covered) {
            free(shifted);
            shifted = shifted_triangle(&factor->unit_r, errors[k].shift);
            covered = SHARED_SHIFTS * errors[k].shift;
        }
        const double *triangle = shifted ? shifted : factor->unit_r.values;
        worst = pl_worse(worst, weigh_gradient(&errors[k], triangle, (int)a->cols));
        free(errors[k].gradient);
    }
    free(shifted);
    free(errors);
    return worst;
}

pl_measure pl_qr_backward_error(const pl_qr_factor *factor, const pl_dense *a, const pl_dense *b,
                                const pl_dense *x, double roundoff)
{
    pl_measure worst = {0};
    if (a->cols == 0 || pl_find_not_finite(x, &worst))
        return worst;
    worst = factor ? karlson_walden(factor, a, b, x) : relative_residual(a, b, x);
    worst.value /= roundoff;
    return worst;
}

double *pl_qr_slack(const pl_qr_factor *factor, const pl_dense *a, const pl_dense *b,
                    const pl_dense *answer)
{
    pl_extended norm = pl_qr_norm(factor);
    double *slack = PL_NEW(double, b->cols);
    pl_extended *r = PL_NEW(pl_extended, a->rows);
    for (int64_t k = 0; k < b->cols; k++) {
        pl_extended_residual(a, pl_column(answer, k), pl_column(b, k), r);
        slack[k] = pl_ratio(pl_extended_norm(r, a->rows), norm);
    }
    free(r);
    return slack;
}
