/* How wrong a solution of a dense system is. docs/accuracy.md explains the measures and limits.
 * Each measure is that of the worst column of x, and is NaN if x is not finite. */
#ifndef PL_REFERENCE_DENSE_ERROR_H
#define PL_REFERENCE_DENSE_ERROR_H

#include "reference/qr.h"

/* |r/D| / (|A/DD| |D x| u) in 1-norms, with D = sqrt(diag A). Reads both triangles. */
pl_measure pl_cholesky_backward_error(const pl_dense *a, const pl_dense *b, const pl_dense *x,
                                      double roundoff);

/* That 1-norm of A/DD. */
double pl_equilibrated_norm(const pl_dense *a);

/* Karlson and Walden's estimate for A with unit columns, in units of roundoff. Without a factor of
 * A it is the relative residual, an upper bound that is close only if the system is consistent. */
pl_measure pl_qr_backward_error(const pl_qr_factor *factor, const pl_dense *a, const pl_dense *b,
                                const pl_dense *x, double roundoff);

/* |x - answer| / (u (k |answer| + k^2 slack)), where k is the condition number. For least squares,
 * slack holds |r| / |A| for each column; else it is NULL. */
pl_measure pl_forward_error(const pl_dense *x, const pl_dense *answer, double condition,
                            const double *slack, double roundoff);

/* The slack of the reference's answer to a least-squares problem, as a new array. */
double *pl_qr_slack(const pl_qr_factor *factor, const pl_dense *a, const pl_dense *b,
                    const pl_dense *answer);

/* |x - exact| / |exact|, in the 2-norm or for the worst coefficient. */
pl_measure pl_relative_error(const pl_dense *x, const pl_dense *exact);
pl_measure pl_coefficient_error(const pl_dense *x, const pl_dense *exact);

/* On Cholesky's backward error and on both forward errors, for n unknowns. */
static inline double pl_dense_limit(int64_t n)
{
    return 30 * sqrt(fmax(1, (double)n / 100));
}

static inline double pl_qr_backward_limit(int64_t m, int64_t n)
{
    return 3 * sqrt(fmax(fmax(100, (double)n), fmin((double)m, 1e4)));
}

/* Finds the first entry of x that is not finite, and makes it the measure. */
bool pl_find_not_finite(const pl_dense *x, pl_measure *measure);

#endif
