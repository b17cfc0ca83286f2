/* A block Jacobian in host memory, always as doubles. */
#ifndef PL_COMMON_JACOBIAN_H
#define PL_COMMON_JACOBIAN_H

#include <plumbline/jacobian.h>

/* Laid out as pl_jacobian_pattern and pl_jacobian_values say. Owns all its arrays. */
typedef struct pl_jacobian {
    pl_jacobian_pattern pattern;
    int64_t kept; /* no factor has two of the variables after these */
    double *blocks, *residuals;
    double *information, *weights; /* each may be NULL */
} pl_jacobian;

/* Given a pattern's counts and arrays, fills in its totals and allocates zeroed values. */
void pl_jacobian_allocate(pl_jacobian *jacobian, bool with_information, bool with_weights);

void pl_jacobian_round(pl_jacobian *jacobian, pl_precision precision);
void pl_jacobian_free(pl_jacobian *jacobian);

/* Where each variable starts in a vector, and its end, as a new array. */
int64_t *pl_variable_offsets(const pl_jacobian_pattern *pattern);

static inline bool pl_jacobian_is_fixed(const pl_jacobian_pattern *pattern, int64_t variable)
{
    return pattern->fixed && pattern->fixed[variable];
}

#endif
