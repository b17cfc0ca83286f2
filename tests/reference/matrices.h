/* Seeded matrices with chosen singular values, for the tests of the measures. */
#ifndef PL_TESTS_REFERENCE_MATRICES_H
#define PL_TESTS_REFERENCE_MATRICES_H

#include "common/memory.h"
#include "problems/random.h"
#include "reference/extended.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cblas.h>
#include <cmocka.h>
#include <lapacke.h>
#include <stdlib.h>

#define U64 0x1p-53
#define U32 0x1p-24

static inline pl_dense random_matrix(int64_t rows, int64_t cols, uint64_t seed)
{
    pl_dense a = {rows, cols, PL_NEW(double, (rows * cols))};
    for (int64_t k = 0; k < rows * cols; k++)
        a.values[k] = pl_random_signed(seed, k);
    return a;
}

static inline pl_dense copy_of(const pl_dense *a)
{
    return (pl_dense){a->rows, a->cols, pl_duplicate(a->values, a->rows * a->cols, sizeof(double))};
}

static inline pl_dense orthonormal_columns(int rows, int cols, uint64_t seed)
{
    pl_dense q = random_matrix(rows, cols, seed);
    double *tau = PL_NEW(double, cols);
    LAPACKE_dgeqrf(LAPACK_COL_MAJOR, rows, cols, q.values, rows, tau);
    LAPACKE_dorgqr(LAPACK_COL_MAJOR, rows, cols, cols, q.values, rows, tau);
    free(tau);
    return q;
}

/* A B, or A' B. */
static inline pl_dense product_of(const pl_dense *a, bool transposed, const pl_dense *b)
{
    int64_t rows = transposed ? a->cols : a->rows;
    pl_dense c = {rows, b->cols, PL_NEW(double, (rows * b->cols))};
    cblas_dgemm(CblasColMajor, transposed ? CblasTrans : CblasNoTrans, CblasNoTrans, (int)rows,
                (int)b->cols, (int)b->rows, 1, a->values, (int)a->rows, b->values, (int)b->rows, 0,
                c.values, (int)rows);
    return c;
}

/* Singular values fall geometrically from `scale` to scale / condition. */
static inline pl_dense conditioned_matrix(int rows, int cols, double condition, double scale)
{
    pl_dense left = orthonormal_columns(rows, cols, 1);
    pl_dense right = orthonormal_columns(cols, cols, 2);
    for (int j = 0; j < cols; j++)
        cblas_dscal(rows, scale * pow(condition, -j / fmax(cols - 1, 1)), pl_column(&left, j), 1);
    pl_dense a = product_of(&left, false, &right);
    free(left.values);
    free(right.values);
    return a;
}

static inline void round_to_float(pl_dense *a)
{
    for (int64_t k = 0; k < a->rows * a->cols; k++)
        a->values[k] = (float)a->values[k];
}

#endif
