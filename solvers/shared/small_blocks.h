/* Small symmetric positive definite blocks: damping, factorisation and inverse.
 *
 * A block is its lower triangle, packed row by row. Pass a constant n, so that the loops unroll. */
#ifndef PL_SOLVERS_SMALL_BLOCKS_H
#define PL_SOLVERS_SMALL_BLOCKS_H

#include "solvers/shared/portable.h"

#include <plumbline/status.h>
#include <plumbline/views.h>

#include <math.h>

#define PL_PACKED_SIZE(n) ((n) * ((n) + 1) / 2)

/* Where entry (row, column) is, for column <= row. */
PL_SHARED int pl_packed(int row, int column)
{
    return PL_PACKED_SIZE(row) + column;
}

/* What damping adds to a diagonal entry of J'J. */
PL_SHARED double pl_damping_term(pl_damping damping, double diagonal)
{
    if (damping.kind == PL_DAMP_IDENTITY)
        return damping.lambda;
    return damping.lambda * fmin(fmax(diagonal, PL_MIN_DAMPING_DIAGONAL), PL_MAX_DAMPING_DIAGONAL);
}

/* Replaces A = L L' by W = L^-1, so that A^-1 = W' W. Applying W twice is as accurate as two
 * triangular solves, which multiplying by A^-1 is not. After a failure the block is meaningless. */
PL_GENERIC pl_status pl_block_invert_factor(int n, real *block)
{
    pl_status status = PL_OK;
    PL_UNROLL
    for (int i = 0; i < n; i++) {
        real *row = block + pl_packed(i, 0);
        real pivot = row[i];
        PL_UNROLL
        for (int j = i - 1; j >= 0; j--) { /* row i of L is W times row i of A */
            real sum = 0;
            PL_UNROLL
            for (int k = 0; k <= j; k++)
                sum += block[pl_packed(j, k)] * row[k];
            row[j] = sum;
            pivot -= sum * sum;
        }
        if (status == PL_OK && !isfinite(pivot))
            status = PL_NOT_FINITE;
        if (status == PL_OK && pivot <= 0)
            status = PL_NOT_POSITIVE_DEFINITE;
        row[i] = 1 / sqrt(pivot);
        PL_UNROLL
        for (int j = 0; j < i; j++) {
            real sum = 0;
            PL_UNROLL
            for (int k = j; k < i; k++)
                sum += row[k] * block[pl_packed(k, j)];
            row[j] = -sum * row[i];
        }
    }
    return status;
}

/* v = W v */
PL_GENERIC void pl_block_lower_times(int n, const real *factor, real *v)
{
    PL_UNROLL
    for (int i = n - 1; i >= 0; i--) {
        real sum = 0;
        PL_UNROLL
        for (int j = 0; j <= i; j++)
            sum += factor[pl_packed(i, j)] * v[j];
        v[i] = sum;
    }
}

/* v = W' v */
PL_GENERIC void pl_block_upper_times(int n, const real *factor, real *v)
{
    PL_UNROLL
    for (int j = 0; j < n; j++) {
        real sum = 0;
        PL_UNROLL
        for (int i = j; i < n; i++)
            sum += factor[pl_packed(i, j)] * v[i];
        v[j] = sum;
    }
}

/* v = A^-1 v, given the inverted factor of A. */
PL_GENERIC void pl_block_solve(int n, const real *factor, real *v)
{
    pl_block_lower_times(n, factor, v);
    pl_block_upper_times(n, factor, v);
}

#endif
