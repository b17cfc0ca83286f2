/* Reference answers for dense positive definite systems. */
#ifndef PL_REFERENCE_CHOLESKY_H
#define PL_REFERENCE_CHOLESKY_H

#include "common/data.h"

#include <plumbline/status.h>

/* A factor from CHOLMOD, or from LAPACK if the matrix has too many nonzeros for that. */
typedef struct pl_cholesky_factor pl_cholesky_factor;

pl_cholesky_factor *pl_cholesky_factor_create(int64_t size);
void pl_cholesky_factor_destroy(pl_cholesky_factor *factor);

/* Reads the lower triangle. Sets *pivot, from 1, with PL_NOT_POSITIVE_DEFINITE. */
pl_status pl_cholesky_factor_compute(pl_cholesky_factor *factor, const pl_dense *a, int64_t *pivot);

/* Replaces right-hand sides by solutions. PL_NOT_FINITE if those are not. */
pl_status pl_cholesky_factor_solve(pl_cholesky_factor *factor, pl_dense *x);

/* An estimate from below of the condition number of the matrix that was factorised. */
double pl_cholesky_condition(pl_cholesky_factor *factor, const pl_dense *a);

/* What every correct solver must make of a matrix, whatever its rounding errors. */
typedef struct pl_definiteness {
    bool surely_positive, surely_not;
    int64_t pivot; /* with surely_not; 0 if rounding could move it */
} pl_definiteness;

pl_definiteness pl_cholesky_classify(const pl_dense *a, double roundoff);

#endif
