/* Cholesky factors of small row-major blocks, in extended precision. */
#ifndef PL_REFERENCE_SMALL_CHOLESKY_H
#define PL_REFERENCE_SMALL_CHOLESKY_H

#include "reference/numbers.h"

/* Replaces the lower triangle by L, with reciprocals on its diagonal. False if a pivot is not
 * positive, which leaves NaN in its place. */
static inline bool pl_small_factorize(int size, pl_extended *block)
{
    for (int i = 0; i < size; i++)
        for (int j = 0; j <= i; j++) {
            pl_extended rest = block[size * i + j];
            for (int k = 0; k < j; k++)
                rest -= block[size * i + k] * block[size * j + k];
            if (i == j && !(rest > 0)) {
                block[size * i + i] = NAN;
                return false;
            }
            block[size * i + j] = i == j ? 1 / sqrtl(rest) : rest * block[size * j + j];
        }
    return true;
}

/* What any solver must make of a block. Rounding decides whether a doubtful one has a factor. */
typedef enum pl_block_state { PL_SOUND_BLOCK, PL_DOUBTFUL_BLOCK, PL_ZERO_BLOCK } pl_block_state;

/* `diagonal` is the block's before any elimination. */
static inline pl_block_state pl_small_state(int size, const pl_extended *factor,
                                            const double *diagonal)
{
    const double least_share = 1e-4; /* that a pivot keeps; far above the rounding of floats */
    bool zero = true, sound = true;
    for (int i = 0; i < size; i++) {
        pl_extended reciprocal = factor[size * i + i];
        zero &= diagonal[i] == 0;
        sound &= least_share * diagonal[i] * reciprocal * reciprocal <= 1;
    }
    if (zero)
        return PL_ZERO_BLOCK;
    return sound ? PL_SOUND_BLOCK : PL_DOUBTFUL_BLOCK;
}

/* x = L^-1 x. Returns the square of its norm, which is x' A^-1 x for the x that was given. */
static inline pl_extended pl_small_forward(int size, const pl_extended *factor, pl_extended *x)
{
    pl_extended square = 0;
    for (int i = 0; i < size; i++) {
        for (int k = 0; k < i; k++)
            x[i] -= factor[size * i + k] * x[k];
        x[i] *= factor[size * i + i];
        square += x[i] * x[i];
    }
    return square;
}

/* x = A^-1 x. */
static inline void pl_small_solve(int size, const pl_extended *factor, pl_extended *x)
{
    pl_small_forward(size, factor, x);
    for (int i = size - 1; i >= 0; i--) {
        for (int k = i + 1; k < size; k++)
            x[i] -= factor[size * k + i] * x[k];
        x[i] *= factor[size * i + i];
    }
}

/* x' A x. */
static inline pl_extended pl_small_energy(int size, const pl_extended *factor, const pl_extended *x)
{
    pl_extended square = 0;
    for (int i = 0; i < size; i++) {
        pl_extended entry = x[i] / factor[size * i + i];
        for (int k = i + 1; k < size; k++)
            entry += factor[size * k + i] * x[k];
        square += entry * entry;
    }
    return square;
}

/* The least share of an undamped diagonal entry that may be left in the damped and reduced one.
 * NaN for an entry that is zero, or so far below its damping that rounding hides it. */
static inline double pl_surviving_share(double reduced, double damping, double whole)
{
    return whole > 0x1p-40 * damping ? (reduced * (1 - 0x1p-50) - damping) / whole : NAN;
}

#endif
