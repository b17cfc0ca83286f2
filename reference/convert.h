/* Between a caller's arrays and the unpadded doubles in which the reference computes. */
#ifndef PL_REFERENCE_CONVERT_H
#define PL_REFERENCE_CONVERT_H

#include "common/data.h"

/* `stride` is the leading dimension of the caller's array. */
void pl_widen(pl_precision precision, const void *from, int64_t stride, pl_dense *to);

/* False if an entry is not finite once it is rounded. */
bool pl_narrow(pl_precision precision, const pl_dense *from, void *to, int64_t stride);

/* The same for a vector. */
static inline void pl_widen_vector(pl_precision precision, const void *from, int64_t count,
                                   double *to)
{
    pl_widen(precision, from, count, &(pl_dense){count, 1, to});
}

static inline bool pl_narrow_vector(pl_precision precision, double *from, int64_t count, void *to)
{
    return pl_narrow(precision, &(pl_dense){count, 1, from}, to, count);
}

#endif
