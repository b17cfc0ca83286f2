/* Splits a series of nightly times into stretches that are level or that drift.
 * docs/tracking.md gives the method. */
#ifndef PL_RESULTS_SEGMENTS_H
#define PL_RESULTS_SEGMENTS_H

#include <stdbool.h>
#include <stdint.h>

/* Values are the logarithms of times, oldest first. */
typedef struct pl_segment {
    int64_t first, end;
    double start_level, end_level; /* equal unless it drifts */
    int64_t earliest, latest;      /* the bounds on where it truly starts */
} pl_segment;

/* The chance that noise alone gives a series as strong a sign of change as this one has. */
double pl_chance_of_change(const double *values, int64_t count);

/* Splits before each value that is a `known` step, and wherever that chance is at most `alarm`.
 * Fills `segments`, which has room for `count`, in order, and returns their number. */
int64_t pl_find_segments(const double *values, const bool *known, int64_t count, double alarm,
                         pl_segment *segments);

#endif
