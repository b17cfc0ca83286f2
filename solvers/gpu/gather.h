/* to[i] = from[source[i]] on the device, for reals and for indices. Both only enqueue work. */
#ifndef PL_SOLVERS_GPU_GATHER_H
#define PL_SOLVERS_GPU_GATHER_H

#include "solvers/gpu/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

pl_status pl_gather(pl_context *context, pl_precision precision, int64_t count,
                    const int32_t *source, const void *from, void *to);
pl_status pl_gather_indices(pl_context *context, int64_t count, const int32_t *source,
                            const int32_t *from, int32_t *to);

#ifdef __cplusplus
}
#endif
#endif
