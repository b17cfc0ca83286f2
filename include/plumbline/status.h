/* How a call ended. */
#ifndef PLUMBLINE_STATUS_H
#define PLUMBLINE_STATUS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pl_status {
    PL_OK = 0,

    /* Numerical outcomes. The plan stays usable. */
    PL_NOT_POSITIVE_DEFINITE = 1,
    PL_RANK_DEFICIENT = 2,
    PL_NOT_FINITE = 3,    /* a NaN or an infinity in the input or the result */
    PL_NOT_CONVERGED = 4, /* a limit or rounding ended it; the output is the last iterate */
    PL_BREAKDOWN = 5,     /* a search direction without positive curvature */
    PL_DIVERGED = 6,      /* the rejection ratio was passed; that iteration was rolled back */
    PL_STOPPED = 7,       /* the caller's progress function asked to stop */

    /* The call could not be carried out. */
    PL_MISUSE = 64, /* a bad argument or call order; nothing was written */
    PL_UNSUPPORTED = 65,
    PL_OUT_OF_MEMORY = 66,
    PL_DEVICE_FAULT = 67,
} pl_status;

/* What became of the work that was enqueued since the last wait. */
typedef struct pl_outcome {
    int64_t pivot;      /* with PL_NOT_POSITIVE_DEFINITE: the first bad pivot, from 1; else 0 */
    int64_t iterations; /* 0 for a direct method */
    double residual;    /* relative, in the block-Jacobi norm; NaN if the solver has none */
} pl_outcome;

static inline bool pl_status_is_numerical(pl_status status)
{
    return status != PL_OK && status < PL_MISUSE;
}

/* A short lower-case name, such as "not positive definite". */
const char *pl_status_name(pl_status status);

#ifdef __cplusplus
}
#endif
#endif
