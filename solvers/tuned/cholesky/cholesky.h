/* Dense Cholesky in one kernel and its solves in another, for any GPU solver to call.
 *
 * They need no library handle, only enqueue work, and may be captured in a graph. The factor is
 * computed and kept in double precision, in about 4 n^2 bytes; the matrix is only read. */
#ifndef PL_SOLVERS_TUNED_CHOLESKY_H
#define PL_SOLVERS_TUNED_CHOLESKY_H

#include "solvers/gpu/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Values of *failure. Any other is the first pivot that was not positive, from 1. */
#define PL_FACTOR_NOT_FINITE 0U
#define PL_FACTOR_SOUND 0xffffffffU

typedef struct pl_factor {
    int n;
    int strips;     /* of 16 rows */
    int rhs_groups; /* of 8 right-hand sides, in one launch */
    double *scale;  /* powers of two: the factor is that of diag(scale) A diag(scale) */

    /* These four are adjacent, and marked as pending by one fill before a factorisation. */
    unsigned *failure; /* for later kernels to read */
    unsigned *factor_ticket;
    double *inverses, *squares;

    /* The same for a solve. */
    unsigned *solve_ticket;
    double *exchange;
} pl_factor;

/* Places the arrays for a matrix of order n >= 1. */
void pl_factor_lay_out(pl_factor *factor, int n, int64_t max_rhs, pl_layout *layout);

/* Factorises the lower triangle of a column-major matrix. report may be NULL. */
pl_status pl_factor_compute(pl_context *context, const pl_factor *factor, pl_precision precision,
                            const void *a, int64_t lda, pl_report *report);

/* Solves for `count` columns; x may be b. report, unless NULL, hears of an x that is not finite. */
pl_status pl_factor_solve(pl_context *context, const pl_factor *factor, pl_precision precision,
                          int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx,
                          pl_report *report);

#ifdef __cplusplus
}
#endif
#endif
