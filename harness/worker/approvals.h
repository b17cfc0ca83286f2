/* The last results of each solver that passed their measures. The same bits would pass again, and
 * comparing them is far quicker than measuring. */
#ifndef PL_HARNESS_APPROVALS_H
#define PL_HARNESS_APPROVALS_H

#include "harness/operation.h"

typedef struct pl_approvals {
    struct pl_approval *items;
    int64_t count, capacity;
} pl_approvals;

/* The measures that the run's status, outcome and results have passed before, or NULL. */
const json_t *pl_approvals_find(const pl_approvals *approvals, const pl_run *run);

/* Takes over the run's results, in place of the solver's earlier ones. */
void pl_approvals_keep(pl_approvals *approvals, pl_run *run, const json_t *metrics);

void pl_approvals_free(pl_approvals *approvals);

#endif
