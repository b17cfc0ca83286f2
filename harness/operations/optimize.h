/* What the optimize operation keeps of a task and of a run, and the verdict on those. */
#ifndef PL_HARNESS_OPTIMIZE_H
#define PL_HARNESS_OPTIMIZE_H

#include "harness/descent.h"
#include "harness/operation.h"

/* The reference goes on until steps gain far less than the margin on the cost. */
#define PL_REFERENCE_TOLERANCE 1e-6

typedef struct pl_attempt {
    pl_trace trace;
    pl_summary summary;
    int64_t stop_after;
} pl_attempt;

typedef struct pl_optimize_task {
    pl_optimize_options options;
    int64_t stop_after; /* steps, or -1 */
    bool has_one_minimum;
    double initial_cost, best_cost;
    double rounding; /* what the precision alone may add to a cost */

    /* The reference's own run. The optimum's values are kept only if it is to be replayed. */
    pl_attempt reference;
    pl_graph optimum;
    double reference_seconds;
} pl_optimize_task;

/* A task's first arrays are the variables of each pl_group_id. */
void pl_optimize_judge(const pl_run *run, pl_verdict *verdict);

/* Adds the trace of cost against time, and the times to come near the optimum. */
void pl_optimize_annotate(const pl_run *run, json_t *row);

#endif
