/* A set of allocations from a context that are checked once and released together. */
#ifndef PL_SOLVERS_WORKSPACE_H
#define PL_SOLVERS_WORKSPACE_H

#include <plumbline/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PL_WORKSPACE_ARRAYS = 64 };

/* Starts as {.context = context}. */
typedef struct pl_workspace {
    pl_context *context;
    pl_status status; /* PL_OUT_OF_MEMORY, with a message, from the first failure on */
    int count;
    void *arrays[PL_WORKSPACE_ARRAYS];
} pl_workspace;

/* Room for `count` elements, not cleared; NULL if this or an earlier request failed. */
void *pl_workspace_take(pl_workspace *workspace, int64_t count, size_t element_size);

/* Releases one array early. Accepts NULL. */
void pl_workspace_drop(pl_workspace *workspace, void *array);

void pl_workspace_release(pl_workspace *workspace);

#ifdef __cplusplus
}
#endif
#endif
