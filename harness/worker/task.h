/* Turns a spec into a task: the problem, its references, and the images of its arrays. */
#ifndef PL_HARNESS_TASK_H
#define PL_HARNESS_TASK_H

#include "harness/worker/approvals.h"

/* The file that was read last, since consecutive tasks mostly share it. */
typedef struct pl_file_cache {
    char *path;
    pl_problem *problem;
} pl_file_cache;

typedef struct pl_prepared {
    pl_task task;
    const void *image[PL_MAX_ARRAYS]; /* NULL for an array without data */
    pl_approvals *approvals;
} pl_prepared;

/* A new copy of the spec's problem, rounded to the precision. */
pl_problem *pl_load_problem(pl_file_cache *cache, const pl_spec *spec, pl_precision precision,
                            uint64_t seed, pl_error *error);

void pl_file_cache_clear(pl_file_cache *cache);

pl_prepared *pl_prepare(pl_file_cache *cache, const pl_operation *operation, pl_precision precision,
                        const pl_spec *spec, uint64_t seed, pl_error *error);

void pl_prepared_destroy(pl_prepared *prepared);

#endif
