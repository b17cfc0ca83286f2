/* A set of allocations from a context that are checked once and released together. */
#include "solvers/shared/workspace.h"

void *pl_workspace_take(pl_workspace *workspace, int64_t count, size_t element_size)
{
    if (workspace->status != PL_OK)
        return NULL;
    size_t bytes = 0;
    bool overflows = __builtin_mul_overflow(count > 0 ? count : 1, element_size, &bytes);
    bool has_slot = workspace->count < PL_WORKSPACE_ARRAYS;
    void *array = has_slot && !overflows ? pl_allocate(workspace->context, bytes) : NULL;
    if (array)
        workspace->arrays[workspace->count++] = array;
    else
        workspace->status =
            pl_fail(workspace->context, PL_OUT_OF_MEMORY, "no room for %.0f bytes of workspace",
                    (double)count * (double)element_size);
    return array;
}

void pl_workspace_drop(pl_workspace *workspace, void *array)
{
    for (int i = 0; i < workspace->count; i++) {
        if (workspace->arrays[i] == array) {
            workspace->arrays[i] = workspace->arrays[--workspace->count];
            pl_release(workspace->context, array);
            return;
        }
    }
}

void pl_workspace_release(pl_workspace *workspace)
{
    while (workspace->count > 0)
        pl_release(workspace->context, workspace->arrays[--workspace->count]);
}
