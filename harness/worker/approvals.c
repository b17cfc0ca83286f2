/* Remembers results that passed, so that the same bits are measured only once. */
#include "harness/worker/approvals.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

typedef struct pl_approval {
    const pl_solver *solver;
    pl_status status;
    pl_outcome outcome;
    double *result[PL_MAX_ARRAYS];
    json_t *metrics;
} approval;

static approval *entry_for(const pl_approvals *approvals, const pl_run *run)
{
    for (int64_t i = 0; i < approvals->count; i++)
        if (approvals->items[i].solver == run->context->solver)
            return &approvals->items[i];
    return NULL;
}

static bool same_outcome(pl_outcome a, pl_outcome b)
{
    return a.pivot == b.pivot && a.iterations == b.iterations &&
           (a.residual == b.residual || (isnan(a.residual) && isnan(b.residual)));
}

static bool same_result(const pl_array *array, const void *a, const void *b)
{
    if (!a || !b)
        return a == b;
    return memcmp(a, b, (size_t)(array->rows * array->cols) * sizeof(double)) == 0;
}

static bool is_same_run(const approval *known, const pl_run *run)
{
    bool same = known->status == run->status && same_outcome(known->outcome, run->outcome);
    for (int i = 0; same && i < PL_MAX_ARRAYS; i++)
        same = same_result(&run->task->arrays[i], known->result[i], run->result[i]);
    return same;
}

/* No measure asks whose bits they are. One may depend on the operation's own state, though, and
 * that cannot be compared. */
const json_t *pl_approvals_find(const pl_approvals *approvals, const pl_run *run)
{
    for (int64_t i = 0; !run->state && i < approvals->count; i++)
        if (is_same_run(&approvals->items[i], run))
            return approvals->items[i].metrics;
    return NULL;
}

static void clear(approval *entry)
{
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        free(entry->result[i]);
    json_decref(entry->metrics);
}

void pl_approvals_keep(pl_approvals *approvals, pl_run *run, const json_t *metrics)
{
    approval *entry = entry_for(approvals, run);
    if (entry) {
        clear(entry);
    } else {
        PL_RESERVE(approvals->items, approvals->capacity, approvals->count + 1);
        entry = &approvals->items[approvals->count++];
    }
    *entry = (approval){run->context->solver, run->status, run->outcome,
                        .metrics = json_deep_copy(metrics)};
    for (int i = 0; i < PL_MAX_ARRAYS; i++) {
        entry->result[i] = run->result[i];
        run->result[i] = NULL;
    }
}

void pl_approvals_free(pl_approvals *approvals)
{
    for (int64_t i = 0; i < approvals->count; i++)
        clear(&approvals->items[i]);
    free(approvals->items);
    free(approvals);
}
