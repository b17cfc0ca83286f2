/* Builds a task from its spec, and frees it. */
#include "harness/worker/task.h"

#include "common/memory.h"
#include "harness/worker/image.h"
#include "problems/generate.h"

#include <stdlib.h>

void pl_file_cache_clear(pl_file_cache *cache)
{
    free(cache->path);
    pl_problem_destroy(cache->problem);
    *cache = (pl_file_cache){0};
}

static pl_problem *read_through(pl_file_cache *cache, const char *path, pl_error *error)
{
    if (!cache->problem || strcmp(cache->path, path) != 0) {
        pl_file_cache_clear(cache);
        cache->path = pl_format("%s", path);
        cache->problem = pl_problem_read(path, error);
    }
    return cache->problem ? pl_problem_copy(cache->problem) : NULL;
}

pl_problem *pl_load_problem(pl_file_cache *cache, const pl_spec *spec, pl_precision precision,
                            uint64_t seed, pl_error *error)
{
    pl_problem *problem = spec->is_file ? read_through(cache, spec->source, error)
                                        : pl_problem_generate(spec, precision, seed, error);
    if (problem)
        pl_problem_round(problem, precision);
    return problem;
}

pl_prepared *pl_prepare(pl_file_cache *cache, const pl_operation *operation, pl_precision precision,
                        const pl_spec *spec, uint64_t seed, pl_error *error)
{
    pl_prepared *prepared = PL_NEW(pl_prepared, 1);
    prepared->approvals = PL_NEW(pl_approvals, 1);
    pl_task *task = &prepared->task;
    *task = (pl_task){.operation = operation,
                      .precision = precision,
                      .spec = pl_spec_copy(spec),
                      .seed = seed,
                      .problem = pl_load_problem(cache, spec, precision, seed, error)};
    if (!task->problem || !operation->prepare(task, error)) {
        pl_prepared_destroy(prepared);
        return NULL;
    }
    for (int i = 0; i < PL_MAX_ARRAYS; i++) {
        const pl_array *array = &task->arrays[i];
        if (array->data)
            prepared->image[i] = pl_array_is_image(array, precision)
                                     ? array->data
                                     : pl_image_create(array, precision, 1);
    }
    return prepared;
}

void pl_prepared_destroy(pl_prepared *prepared)
{
    if (!prepared)
        return;
    pl_task *task = &prepared->task;
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        if (prepared->image[i] != task->arrays[i].data)
            free((void *)prepared->image[i]);
    if (task->problem)
        task->operation->release(task);
    pl_problem_destroy(task->problem);
    pl_spec_free(&task->spec);
    pl_approvals_free(prepared->approvals);
    free(prepared);
}
