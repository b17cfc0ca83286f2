/* Cholesky factors of dense matrices, on LAPACK. */
#include "solvers/cpu/dense_factor.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdint.h>

int pl_dense_factor(int n, double *matrix)
{
    int pivot = n > 0 ? LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, matrix, n) : 0;
    /* LAPACK may pass a pivot that has overflowed into NaN. */
    int passed = pivot > 0 ? pivot - 1 : n;
    for (int j = 0; j < passed; j++)
        if (!isfinite(matrix[(int64_t)j * n + j]))
            return j + 1;
    return pivot;
}

void pl_dense_substitute(int n, const double *factor, int count, double *columns)
{
    if (n == 0)
        return;
    if (count > 1) {
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', n, count, factor, n, columns, n);
        return;
    }
    /* dpotrs would first repack the whole factor. */
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, factor, n, columns, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n, factor, n, columns, 1);
}
