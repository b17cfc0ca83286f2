/* The tuned normal product: one read of the matrix where its structure allows, else two. */
#include "solvers/shared/normal.h"
#include "solvers/tuned/operations.h"
#include "solvers/tuned/sparse/diagonals.cuh"

#include <stdlib.h>

struct normal {
    pl_context *context;
    pl_operand a;
    pl_diagonals diagonals;
    void *two_passes; /* NULL if the diagonals serve */
};

static pl_status create(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    normal *plan = (normal *)(*self = calloc(1, sizeof *plan));
    if (!plan)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for a plan");
    plan->context = context;
    plan->a = {*pattern, nullptr};
    if (strcmp(pl_setting(context, "sparse", "best"), "best") == 0) {
        pl_status status = pl_diagonals_create_normal(context, plan->a, &plan->diagonals);
        if (status != PL_OUT_OF_MEMORY && (status != PL_OK || plan->diagonals.count > 0))
            return status;
    }
    return pl_two_pass_normal.create(context, pattern, &plan->two_passes);
}

static pl_status set_values(void *self, const void *values)
{
    const normal *plan = (normal *)self;
    if (plan->two_passes)
        return pl_two_pass_normal.set_values(plan->two_passes, values);
    return pl_diagonals_set_values(plan->context, plan->a, plan->diagonals, values);
}

static pl_status multiply(void *self, const void *x, void *y, pl_update update)
{
    const normal *plan = (normal *)self;
    if (plan->two_passes)
        return pl_two_pass_normal.multiply(plan->two_passes, x, y, update);
    return pl_diagonals_multiply_normal(plan->context, plan->a.pattern.precision, plan->diagonals,
                                        x, y, update);
}

static pl_status wait_for(void *self, pl_outcome *outcome)
{
    return pl_gpu_wait(((normal *)self)->context, nullptr, outcome);
}

static void destroy(void *self)
{
    normal *plan = (normal *)self;
    if (plan->two_passes)
        pl_two_pass_normal.destroy(plan->two_passes);
    pl_release(plan->context, plan->diagonals.memory);
    free(plan);
}

const pl_product_ops pl_tuned_normal = {create, set_values, multiply, wait_for, destroy};
