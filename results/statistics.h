/* Robust statistics of timing samples. */
#ifndef PL_RESULTS_STATISTICS_H
#define PL_RESULTS_STATISTICS_H

#include <stdint.h>

/* NaN if there are no values. */
double pl_median(const double *values, int64_t count);

#endif
