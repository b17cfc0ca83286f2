/* What every object of the cpu solver starts with: its memory, and the outcome that awaits wait. */
#ifndef PL_CPU_OBJECT_H
#define PL_CPU_OBJECT_H

#include "solvers/shared/workspace.h"

/* For a hot loop: built a second time for processors with wide fused multiply-adds. */
#ifdef __x86_64__
#define PL_CPU_KERNEL __attribute__((target_clones("fma", "default")))
#else
#define PL_CPU_KERNEL
#endif

/* For a helper that must take on its caller's constants and instruction set. */
#define PL_CPU_INLINE static inline __attribute__((always_inline))

typedef struct pl_cpu_object {
    pl_workspace workspace;
    pl_precision precision;
    pl_status status;
    pl_outcome outcome;
} pl_cpu_object;

/* Makes a cleared struct of `bytes` whose first member is a pl_cpu_object, and sets *self to it.
 * NULL, with a message, if there is no room. */
void *pl_cpu_create(pl_context *context, size_t bytes, pl_precision precision, void **self);

/* Keeps a status for the next wait, unless a failure is already waiting. Returns PL_OK, which is
 * what a call that only enqueues work answers. */
pl_status pl_cpu_report(pl_cpu_object *object, pl_status status, int64_t pivot);

/* The same for an iterative solve. */
pl_status pl_cpu_report_outcome(pl_cpu_object *object, pl_status status, pl_outcome outcome);

pl_status pl_cpu_wait(void *self, pl_outcome *outcome);
void pl_cpu_destroy(void *self);

static inline double *pl_cpu_doubles(pl_cpu_object *object, int64_t count)
{
    return pl_workspace_take(&object->workspace, count, sizeof(double));
}

static inline int32_t *pl_cpu_indices(pl_cpu_object *object, int64_t count)
{
    return pl_workspace_take(&object->workspace, count, sizeof(int32_t));
}

#endif
