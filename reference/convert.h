/* Between a caller's arrays and the unpadded doubles in which the reference computes. */
#ifndef PL_REFERENCE_CONVERT_H
#define PL_REFERENCE_CONVERT_H

#include "common/data.h"

/* `stride` is the leading dimension of the caller's array. */
void pl_widen(pl_precision precision, const void *from, int64_t stride, pl_dense *to);

/* False if an entry is not finite once it is rounded. */
bool pl_narrow(pl_precision precision, const pl_dense *from, void *to, int64_t stride);

#endif
