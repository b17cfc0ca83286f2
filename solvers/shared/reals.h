/* Arrays of floats or doubles, read and written as doubles. Kernels may call the first three. */
#ifndef PL_SOLVERS_REALS_H
#define PL_SOLVERS_REALS_H

#include "solvers/shared/portable.h"

#include <plumbline/views.h>

PL_SHARED double pl_load_real(pl_precision precision, const void *array, int64_t index)
{
    return precision == PL_F64 ? ((const double *)array)[index] : ((const float *)array)[index];
}

PL_SHARED void pl_store_real(pl_precision precision, void *array, int64_t index, double value)
{
    if (precision == PL_F64)
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

/* What a value becomes when it is stored. */
PL_SHARED double pl_rounded(pl_precision precision, double value)
{
    return precision == PL_F64 ? value : (float)value;
}

/* Both copy `count` numbers that start at index `first` of the untyped array, and tell whether all
 * that they wrote are finite. */
bool pl_widen_reals(pl_precision precision, const void *from, int64_t first, int64_t count,
                    double *to);
bool pl_narrow_reals(pl_precision precision, const double *from, int64_t count, void *to,
                     int64_t first);

bool pl_reals_are_finite(pl_precision precision, const void *array, int64_t first, int64_t count);

/* The e for which 2^-e brings the largest of the numbers close to 1. Both 2^e and 2^-e are normal,
 * so scaling by them is exact. NaN is ignored. */
int pl_scale_exponent(const double *values, int64_t count);

#endif
