/* Arithmetic on rows of nine camera entries, as two vectors of four and one number. Compilers leave
 * loops of this odd length scalar. */
#ifndef PL_CPU_CAMERA_ROW_H
#define PL_CPU_CAMERA_ROW_H

#include "solvers/cpu/object.h"

typedef double pl_quad __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double))));

PL_CPU_INLINE double pl_row_dot(const double *a, const double *b)
{
    const pl_quad *left = (const pl_quad *)a;
    const pl_quad *right = (const pl_quad *)b;
    pl_quad sum = left[0] * right[0] + left[1] * right[1];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]) + a[8] * b[8];
}

/* out += first * the first of two adjacent rows + second * the other */
PL_CPU_INLINE void pl_row_add_pair(const double *restrict rows, double first, double second,
                                   double *restrict out)
{
    const pl_quad *upper = (const pl_quad *)rows;
    const pl_quad *lower = (const pl_quad *)(rows + PL_CAMERA_SIZE);
    pl_quad *sum = (pl_quad *)out;
    sum[0] = sum[0] + first * upper[0] + second * lower[0];
    sum[1] = sum[1] + first * upper[1] + second * lower[1];
    out[8] = out[8] + first * rows[8] + second * rows[PL_CAMERA_SIZE + 8];
}

#endif
