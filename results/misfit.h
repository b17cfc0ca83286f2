/* How well segments describe a series of nightly times. */
#ifndef PL_RESULTS_MISFIT_H
#define PL_RESULTS_MISFIT_H

#include "results/segments.h"

#include <math.h>

static const double pl_outlier = 4; /* in units of noise */

/* In units of misfit. Enough segments fit anything, so each has a price, and one that drifts
 * another. */
static const double pl_segment_price = 10, pl_drift_price = 12;

/* Part of a series. */
typedef struct pl_stretch {
    const double *values;
    int64_t first, end;
    double noise, noise_freedom; /* of the whole series */
} pl_stretch;

/* Squared, in units of noise, and no more for an outlier than for a value at its edge. */
static inline double pl_misfit(pl_stretch nights, int64_t night, double expected)
{
    double distance = fmin(fabs(nights.values[night] - expected) / nights.noise, pl_outlier);
    return distance * distance;
}

static inline double pl_level_at(const pl_segment *segment, int64_t night)
{
    double share =
        (double)(night - segment->first) / fmax((double)(segment->end - segment->first - 1), 1);
    return segment->start_level + share * (segment->end_level - segment->start_level);
}

/* Their misfit and their prices. */
static inline double pl_cost_of(pl_stretch series, const pl_segment *from, const pl_segment *end)
{
    double total = 0;
    for (; from < end; from++) {
        total += pl_segment_price + (from->start_level != from->end_level ? pl_drift_price : 0);
        for (int64_t i = from->first; i < from->end; i++)
            total += pl_misfit(series, i, pl_level_at(from, i));
    }
    return total;
}

#endif
