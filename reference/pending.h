/* What a solver's next wait will report: the first numerical failure since the last one. */
#ifndef PL_REFERENCE_PENDING_H
#define PL_REFERENCE_PENDING_H

#include <plumbline/status.h>

#include <math.h>

typedef struct pl_pending {
    pl_status status;
    pl_outcome outcome;
} pl_pending;

static inline pl_pending pl_nothing_pending(void)
{
    return (pl_pending){PL_OK, {.residual = NAN}};
}

/* Keeps a numerical failure for the wait, and passes any other status on. */
static inline pl_status pl_pending_keep(pl_pending *pending, pl_status status)
{
    if (!pl_status_is_numerical(status))
        return status;
    if (pending->status == PL_OK)
        pending->status = status;
    return PL_OK;
}

static inline pl_status pl_pending_take(pl_pending *pending, pl_outcome *outcome)
{
    pl_status status = pending->status;
    *outcome = pending->outcome;
    *pending = pl_nothing_pending();
    return status;
}

#endif
