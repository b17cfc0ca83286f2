/* Extended precision, and small things that every measure of error needs. */
#ifndef PL_REFERENCE_NUMBERS_H
#define PL_REFERENCE_NUMBERS_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Its range matters as much as its digits: products of doubles neither overflow nor underflow. */
typedef long double pl_extended;
_Static_assert(LDBL_MANT_DIG >= 64 && LDBL_MAX_EXP >= 16384, "long double must be extended");

/* Loops over fewer numbers than this are quicker on one thread. */
enum { PL_PARALLEL_WORK = 1 << 16 };

/* An error in its own units, and the entry, from 0, that contributed most to it. */
typedef struct pl_measure {
    double value;
    int64_t row, col;
} pl_measure;

/* NaN is worse than any number. */
static inline bool pl_is_worse(double value, double than)
{
    return !isnan(than) && !(value <= than);
}

static inline pl_measure pl_worse(pl_measure first, pl_measure second)
{
    return pl_is_worse(second.value, first.value) ? second : first;
}

/* No error is no error, even against a scale of zero. */
static inline double pl_ratio(pl_extended error, pl_extended scale)
{
    return error == 0 ? 0 : (double)(error / scale);
}

static inline bool pl_all_finite(const double *values, int64_t count)
{
    int64_t others = 0;
#pragma omp parallel for reduction(+ : others) if (count > 16 * PL_PARALLEL_WORK)
    for (int64_t i = 0; i < count; i++)
        others += !isfinite(values[i]);
    return others == 0;
}

static inline pl_extended pl_norm(const double *values, int64_t count)
{
    pl_extended sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (pl_extended)values[i] * values[i];
    return sqrtl(sum);
}

#endif
