/* Copies between ordinary host memory and the device, in the background and near the bus's speed.
 *
 * The driver stages such memory through one thread, at a seventh of that speed. Here several
 * threads each fill a small pinned slot of their own. Small copies are left to the driver. */
#ifndef PL_SOLVERS_GPU_TRANSFER_H
#define PL_SOLVERS_GPU_TRANSFER_H

#include "solvers/gpu/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PL_MAX_COPIES = 8 };

typedef struct pl_copy {
    void *to;
    const void *from;
    size_t bytes;
} pl_copy;

typedef struct pl_transfer pl_transfer;

/* Starts the copies, in order. No enqueued work may use their memory. *transfer is NULL the first
 * time; later it can be used again, once its copies have been awaited. */
pl_status pl_transfer_start(pl_context *context, enum cudaMemcpyKind direction,
                            const pl_copy *copies, int count, pl_transfer **transfer);

/* Returns once the first `count` copies have arrived. */
pl_status pl_transfer_await(pl_transfer *transfer, int count);

/* Accepts NULL. Copies that have not been awaited may be cut short. */
void pl_transfer_destroy(pl_transfer *transfer);

#ifdef __cplusplus
}
#endif
#endif
