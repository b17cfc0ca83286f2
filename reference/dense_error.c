/* Forward errors, and the backward error of a positive definite system. */
#include "reference/dense_error.h"

#include "common/memory.h"
#include "reference/extended.h"

#include <stdlib.h>

bool pl_find_not_finite(const pl_dense *x, pl_measure *measure)
{
    for (int64_t k = 0; k < x->rows * x->cols; k++) {
        if (!isfinite(x->values[k])) {
            *measure = (pl_measure){NAN, k % x->rows, k / x->rows};
            return true;
        }
    }
    return false;
}

static double *inverse_roots(const pl_dense *a)
{
    double *inverse_root = PL_NEW(double, a->cols);
    for (int64_t i = 0; i < a->cols; i++)
        inverse_root[i] = 1 / sqrt(pl_column(a, i)[i]);
    return inverse_root;
}

/* With a unit diagonal the entries are at most 1, so doubles will do. */
double pl_equilibrated_norm(const pl_dense *a)
{
    double *inverse_root = inverse_roots(a);
    double norm = 0;
#pragma omp parallel for reduction(max : norm) if (a->rows * a->cols > PL_PARALLEL_WORK)
    for (int64_t j = 0; j < a->cols; j++) {
        const double *column = pl_column(a, j);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t i = 0; i < a->rows; i++)
            sum += fabs(column[i]) * inverse_root[i];
        norm = fmax(norm, sum * inverse_root[j]);
    }
    free(inverse_root);
    return norm;
}

static pl_measure scaled_residual(const pl_extended *r, const double *x, const double *inverse_root,
                                  int64_t n, double unit)
{
    pl_extended residual = 0;
    pl_extended solution = 0;
    int64_t worst = 0;
    for (int64_t i = 0; i < n; i++) {
        pl_extended entry = fabsl(r[i]) * inverse_root[i];
        residual += entry;
        solution += fabsl(x[i]) / inverse_root[i];
        if (entry > fabsl(r[worst]) * inverse_root[worst])
            worst = i;
    }
    return (pl_measure){.value = pl_ratio(residual, solution * unit), .row = worst};
}

pl_measure pl_cholesky_backward_error(const pl_dense *a, const pl_dense *b, const pl_dense *x,
                                      double roundoff)
{
    pl_measure worst = {0};
    if (pl_find_not_finite(x, &worst))
        return worst;

    int64_t n = a->cols;
    double *inverse_root = inverse_roots(a);
    double unit = pl_equilibrated_norm(a) * roundoff;

    pl_extended *r = PL_NEW(pl_extended, n);
    for (int64_t k = 0; k < x->cols; k++) {
        pl_extended_residual(a, pl_column(x, k), pl_column(b, k), r);
        pl_measure measure = scaled_residual(r, pl_column(x, k), inverse_root, n, unit);
        measure.col = k;
        worst = pl_worse(worst, measure);
    }
    free(r);
    free(inverse_root);
    return worst;
}

pl_measure pl_forward_error(const pl_dense *x, const pl_dense *answer, double condition,
                            const double *slack, double roundoff)
{
    pl_measure worst = {0};
    if (pl_find_not_finite(x, &worst))
        return worst;

    for (int64_t k = 0; k < x->cols; k++) {
        pl_measure measure = {.col = k};
        const double *right = pl_column(answer, k);
        pl_extended error = pl_distance(pl_column(x, k), right, x->rows, &measure.row);
        pl_extended size = pl_norm(right, x->rows);
        if (slack)
            size += (pl_extended)condition * slack[k];
        measure.value = pl_ratio(error, size * condition * roundoff);
        worst = pl_worse(worst, measure);
    }
    return worst;
}

pl_measure pl_relative_error(const pl_dense *x, const pl_dense *exact)
{
    return pl_forward_error(x, exact, 1, NULL, 1);
}

pl_measure pl_coefficient_error(const pl_dense *x, const pl_dense *exact)
{
    pl_measure worst = {0};
    for (int64_t k = 0; k < x->rows * x->cols; k++) {
        /* As NIST does, a certified zero is compared absolutely. */
        double size = exact->values[k] == 0 ? 1 : fabs(exact->values[k]);
        double error = pl_ratio(fabsl((pl_extended)x->values[k] - exact->values[k]), size);
        worst = pl_worse(worst, (pl_measure){error, k % x->rows, k / x->rows});
    }
    return worst;
}
