/* Copies between ordinary host memory and the device, near the speed of the bus.
 *
 * The driver stages such memory through one thread, at a seventh of that speed. Here several
 * threads fill one small pinned buffer. Small copies are left to the driver. */
#ifndef PL_SOLVERS_GPU_TRANSFER_H
#define PL_SOLVERS_GPU_TRANSFER_H

#include "solvers/gpu/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pl_copy {
    void *to;
    const void *from;
    size_t bytes;
} pl_copy;

enum { PL_STAGING_SLOTS = 4 };

/* Starts as all zero, and is filled by the first transfer that is large enough. */
typedef struct pl_staging {
    char *buffer;
    cudaEvent_t crossed[PL_STAGING_SLOTS]; /* the bus, for the latest piece in each slot */
} pl_staging;

/* Does the copies in the order of the context's stream, and waits for them. */
pl_status pl_transfer(pl_context *context, pl_staging *staging, enum cudaMemcpyKind direction,
                      const pl_copy *copies, int count);

void pl_staging_destroy(pl_staging *staging);

#ifdef __cplusplus
}
#endif
#endif
