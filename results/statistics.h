/* Robust statistics of timing samples. */
#ifndef PL_RESULTS_STATISTICS_H
#define PL_RESULTS_STATISTICS_H

#include <stdint.h>

void pl_sort(double *values, int64_t count);

/* NaN if there are no values. */
double pl_median(const double *values, int64_t count);

/* The standard deviation of the bulk of the values, whatever up to half of them do: Rousseeuw and
 * Croux's Qn. NaN for fewer than two values. */
double pl_spread(const double *values, int64_t count);

/* The variance of an estimate, and the degrees of freedom with which that is itself known. */
typedef struct pl_uncertainty {
    double variance, freedom;
} pl_uncertainty;

/* Of the logarithm of the median of positive times; its root is thus a relative error. */
pl_uncertainty pl_median_uncertainty(const double *times, int64_t count);

/* The ordinary variance of the logarithms of positive times; 0 for fewer than two. */
double pl_log_variance(const double *times, int64_t count);

/* Of the sum or difference of two independent estimates (Welch and Satterthwaite). */
pl_uncertainty pl_uncertainty_sum(pl_uncertainty a, pl_uncertainty b);

/* How far above the truth the estimate falls with probability `tail`, by Student's t. */
double pl_margin(pl_uncertainty uncertainty, double tail);

/* The inverse of pl_margin. */
double pl_tail(pl_uncertainty uncertainty, double margin);

#endif
