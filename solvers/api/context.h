/* What the API keeps beside the part of a context that solvers see. */
#ifndef PL_API_CONTEXT_H
#define PL_API_CONTEXT_H

#include "solvers/device/device.h"

#include <plumbline/plumbline.h>

typedef struct pl_front {
    pl_context context; /* first, so that either pointer converts to the other */
    const pl_device *device;
    pl_memory arrays;
    bool needs_close, usable;
    char hidden_initial; /* of the message, during a call into the solver */
} pl_front;

static inline pl_front *pl_front_of(pl_context *context)
{
    return (pl_front *)context;
}

/* Returns from the calling function unless the status is PL_OK. */
#define PL_API_TRY(call)                                                                           \
    do {                                                                                           \
        pl_status tried_status = (call);                                                           \
        if (tried_status != PL_OK)                                                                 \
            return tried_status;                                                                   \
    } while (0)

/* These two surround each call into a solver. After a success the last message stands; after a
 * failure that the solver did not explain, the message describes the status. outcome may be NULL.
 */
void pl_call_begin(pl_context *context);
pl_status pl_call_end(pl_context *context, pl_status status, const pl_outcome *outcome);

#endif
