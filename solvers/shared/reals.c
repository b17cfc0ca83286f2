/* Host arrays of floats or doubles, read and written as doubles. */
#include "solvers/shared/reals.h"

#include <float.h>
#include <math.h>

/* Zero times a number is zero only if the number is finite; unlike a search, this vectorises. */
bool pl_reals_are_finite(pl_precision precision, const void *array, int64_t first, int64_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = first; i < first + count; i++)
        sum += 0 * pl_load_real(precision, array, i);
    return sum == 0;
}

bool pl_widen_reals(pl_precision precision, const void *from, int64_t first, int64_t count,
                    double *to)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = pl_load_real(precision, from, first + i);
    return pl_reals_are_finite(PL_F64, to, 0, count);
}

bool pl_narrow_reals(pl_precision precision, const double *from, int64_t count, void *to,
                     int64_t first)
{
    for (int64_t i = 0; i < count; i++)
        pl_store_real(precision, to, first + i, from[i]);
    return pl_reals_are_finite(precision, to, first, count);
}

int pl_scale_exponent(const double *values, int64_t count)
{
    double largest = DBL_MIN;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < count; i++)
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    return ilogb(fmin(largest, 1 / DBL_MIN));
}
