/* The normal product in two passes. */
#include "solvers/shared/normal.h"

#include <stdlib.h>

typedef struct two_passes {
    pl_context *context;
    const pl_product_ops *first, *second;
    void *plain, *transposed;
    void *between; /* A x */
} two_passes;

static pl_status create(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    two_passes *plan = *self = calloc(1, sizeof *plan);
    if (!plan)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for a plan");
    plan->context = context;
    plan->first = context->solver->spmv;
    plan->second = context->solver->spmv_t;
    size_t rows = (size_t)(pattern->block_rows * pattern->block_height);
    plan->between = pl_allocate(context, (rows + 1) * pl_real_size(pattern->precision));
    if (!plan->between)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room for the %zu entries of A x", rows);
    /* The transpose first: A x can do without a workspace, if none is left. */
    pl_status status = plan->second->create(context, pattern, &plan->transposed);
    return status == PL_OK ? plan->first->create(context, pattern, &plan->plain) : status;
}

static pl_status set_values(void *self, const void *values)
{
    const two_passes *plan = self;
    pl_status status = plan->first->set_values(plan->plain, values);
    return status == PL_OK ? plan->second->set_values(plan->transposed, values) : status;
}

static pl_status multiply(void *self, const void *x, void *y, pl_update update)
{
    const two_passes *plan = self;
    pl_status status = plan->first->multiply(plan->plain, x, plan->between, PL_OVERWRITE);
    if (status != PL_OK)
        return status;
    return plan->second->multiply(plan->transposed, plan->between, y, update);
}

/* Both passes are on one stream, and neither has a numerical failure to report. */
static pl_status wait_for(void *self, pl_outcome *outcome)
{
    const two_passes *plan = self;
    return plan->second->wait(plan->transposed, outcome);
}

static void destroy(void *self)
{
    two_passes *plan = self;
    if (plan->plain)
        plan->first->destroy(plan->plain);
    if (plan->transposed)
        plan->second->destroy(plan->transposed);
    pl_release(plan->context, plan->between);
    free(plan);
}

const pl_product_ops pl_two_pass_normal = {create, set_values, multiply, wait_for, destroy};
