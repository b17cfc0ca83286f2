/* Dense products and norms in extended precision. */
#include "reference/extended.h"

#include "common/memory.h"

/* A strip of the residual stays in the first-level cache, and is stored once for each group of
 * columns: storing a long double costs several multiplications. */
enum { STRIP_ROWS = 256, GROUP_COLS = 8, SHARING_COLS = 4 };

static void subtract_strip(const pl_dense *a, const double *x, int64_t first, int64_t end,
                           pl_extended *r)
{
    int64_t j = 0;
    for (; j + GROUP_COLS <= a->cols; j += GROUP_COLS) {
        const double *group = pl_column(a, j);
        for (int64_t i = first; i < end; i++) {
            pl_extended sum = 0;
            for (int k = 0; k < GROUP_COLS; k++)
                sum += (pl_extended)group[i + k * a->rows] * x[j + k];
            r[i] -= sum;
        }
    }
    for (; j < a->cols; j++)
        for (int64_t i = first; i < end; i++)
            r[i] -= (pl_extended)pl_column(a, j)[i] * x[j];
}

void pl_extended_residual(const pl_dense *a, const double *x, const double *b, pl_extended *r)
{
#pragma omp parallel for if (a->rows * a->cols > PL_PARALLEL_WORK)
    for (int64_t first = 0; first < a->rows; first += STRIP_ROWS) {
        int64_t end = first + STRIP_ROWS < a->rows ? first + STRIP_ROWS : a->rows;
        for (int64_t i = first; i < end; i++)
            r[i] = b ? b[i] : 0;
        subtract_strip(a, x, first, end, r);
    }
}

void pl_extended_transposed_product(const pl_dense *a, const pl_extended *r, pl_extended *y)
{
    /* Four columns share each load of r, and hide each other's latency. The last may repeat. */
#pragma omp parallel for if (a->rows * a->cols > PL_PARALLEL_WORK)
    for (int64_t j = 0; j < a->cols; j += SHARING_COLS) {
        const double *column[SHARING_COLS];
        pl_extended sum[SHARING_COLS] = {0};
        for (int k = 0; k < SHARING_COLS; k++)
            column[k] = pl_column(a, j + k < a->cols ? j + k : j);
        for (int64_t i = 0; i < a->rows; i++)
            for (int k = 0; k < SHARING_COLS; k++)
                sum[k] += column[k][i] * r[i];
        for (int k = 0; k < SHARING_COLS && j + k < a->cols; k++)
            y[j + k] = sum[k];
    }
}

pl_extended pl_extended_norm(const pl_extended *values, int64_t count)
{
    pl_extended sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i] * values[i];
    return sqrtl(sum);
}

pl_extended *pl_column_norms(const pl_dense *a)
{
    pl_extended *norms = PL_NEW(pl_extended, a->cols);
#pragma omp parallel for if (a->rows * a->cols > PL_PARALLEL_WORK)
    for (int64_t j = 0; j < a->cols; j++) {
        pl_extended norm = pl_norm(pl_column(a, j), a->rows);
        norms[j] = norm == 0 ? 1 : norm;
    }
    return norms;
}

pl_extended pl_distance(const double *x, const double *y, int64_t count, int64_t *worst)
{
    pl_extended sum = 0;
    pl_extended largest = 0;
    *worst = 0;
    for (int64_t i = 0; i < count; i++) {
        pl_extended difference = fabsl((pl_extended)x[i] - y[i]);
        sum += difference * difference;
        if (!isnan(largest) && !(difference <= largest)) {
            largest = difference;
            *worst = i;
        }
    }
    return sqrtl(sum);
}
