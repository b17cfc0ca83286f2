/* Copies, checks and exact scalings of column-major matrices on the device. */
#ifndef PL_SOLVERS_GPU_MATRIX_H
#define PL_SOLVERS_GPU_MATRIX_H

#include "solvers/gpu/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* to[i, j] = from[i, j] * 2^(sign * (column_exponent[j] - row_exponent[i])). */
typedef struct pl_matrix_copy {
    pl_precision precision;
    int64_t rows, cols;
    bool lower; /* touch nothing above the diagonal */
    const void *from;
    int64_t from_stride;
    void *to; /* NULL to check only; may be `from` */
    int64_t to_stride;
    int sign;                                      /* 0 for no scaling */
    const int32_t *column_exponent, *row_exponent; /* the second may be NULL */
    pl_report *report; /* gets PL_NOT_FINITE if a result is; NULL for no check */
} pl_matrix_copy;

pl_status pl_copy_matrix(pl_context *context, const pl_matrix_copy *copy);

/* Finds, for each column of copy->from, a power of two near its largest entry. */
pl_status pl_column_exponents(pl_context *context, const pl_matrix_copy *copy, int32_t *exponent);

#ifdef __cplusplus
}
#endif
#endif
