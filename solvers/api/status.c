/* The names of the statuses. */
#include <plumbline/status.h>

const char *pl_status_name(pl_status status)
{
    switch (status) {
    case PL_OK:
        return "ok";
    case PL_NOT_POSITIVE_DEFINITE:
        return "not positive definite";
    case PL_RANK_DEFICIENT:
        return "rank deficient";
    case PL_NOT_FINITE:
        return "not finite";
    case PL_NOT_CONVERGED:
        return "not converged";
    case PL_BREAKDOWN:
        return "breakdown";
    case PL_DIVERGED:
        return "diverged";
    case PL_STOPPED:
        return "stopped";
    case PL_MISUSE:
        return "misuse";
    case PL_UNSUPPORTED:
        return "unsupported";
    case PL_OUT_OF_MEMORY:
        return "out of memory";
    case PL_DEVICE_FAULT:
        return "device fault";
    }
    return "unknown status";
}
