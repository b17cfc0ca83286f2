/* Reference answers for least squares. */
#ifndef PL_REFERENCE_QR_H
#define PL_REFERENCE_QR_H

#include "common/data.h"
#include "reference/numbers.h"

#include <plumbline/status.h>

/* A solver refuses a matrix whose rank ratio is at most this many units of roundoff. */
enum { PL_RANK_LIMIT = 200 };

/* LAPACK's Householder QR of A, whose columns are first scaled by powers of two. */
typedef struct pl_qr_factor {
    pl_dense reflectors; /* with R above them */
    double *block_factors;
    pl_extended *column_scale; /* what each column was multiplied by */
    pl_extended *column_norm;  /* of A */
    pl_dense unit_r;           /* R with columns of unit norm */
    double largest, smallest;  /* estimates of unit_r's singular values; their ratio tells rank */
} pl_qr_factor;

pl_qr_factor *pl_qr_factor_create(int64_t rows, int64_t cols);
void pl_qr_factor_destroy(pl_qr_factor *factor);

/* PL_OK or PL_NOT_FINITE. Rank is left to the caller. */
pl_status pl_qr_factor_compute(pl_qr_factor *factor, const pl_dense *a);

static inline double pl_qr_rank_ratio(const pl_qr_factor *factor)
{
    return pl_ratio(factor->smallest, factor->largest);
}

/* PL_NOT_FINITE if b or x is not. */
pl_status pl_qr_factor_solve(const pl_qr_factor *factor, const pl_dense *b, pl_dense *x);

/* Replaces b by its part that is orthogonal to A's columns. */
void pl_qr_factor_residual(const pl_qr_factor *factor, pl_dense *b);

/* Estimates from below of the 2-norm and the condition number of A, as it was given. */
pl_extended pl_qr_norm(const pl_qr_factor *factor);
double pl_qr_condition(const pl_qr_factor *factor);

/* SPQR's solution, for a matrix of full rank that is mostly zeros. */
pl_status pl_sparse_qr_solve(const pl_dense *a, const pl_dense *b, pl_dense *x);

#endif
