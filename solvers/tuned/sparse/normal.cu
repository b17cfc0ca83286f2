/* The tuned normal product: one read of the matrix where its structure allows, else two. */
#include "solvers/shared/normal.h"
#include "solvers/tuned/operations.h"
#include "solvers/tuned/sparse/diagonals.cuh"
#include "solvers/tuned/sparse/grouped.cuh"

#include <stdlib.h>

struct normal {
    pl_context *context;
    pl_operand a;
    pl_diagonals diagonals;
    pl_grouped grouped;
    void *rest; /* the spmv_t that ends the grouped product */
    void *two_passes;
};

/* Leaves the plan without either form if neither suits. */
static pl_status create_one_pass(normal *plan)
{
    pl_context *context = plan->context;
    PL_GPU_TRY(pl_diagonals_create_normal(context, plan->a, &plan->diagonals));
    if (plan->diagonals.memory)
        return PL_OK;
    PL_GPU_TRY(pl_grouped_create(context, plan->a, &plan->grouped));
    if (plan->grouped.chunk_count == 0)
        return PL_OK;
    return pl_tuned_spmv_t.create(context, &plan->grouped.rest, &plan->rest);
}

static void destroy_grouped(normal *plan)
{
    if (plan->rest)
        pl_tuned_spmv_t.destroy(plan->rest);
    plan->rest = nullptr;
    pl_grouped_destroy(plan->context, &plan->grouped);
}

static pl_status create(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    normal *plan = (normal *)(*self = calloc(1, sizeof *plan));
    if (!plan)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for a plan");
    plan->context = context;
    plan->a = {*pattern, nullptr};
    if (strcmp(pl_setting(context, "sparse", "best"), "best") == 0) {
        pl_status status = create_one_pass(plan);
        if (status == PL_OUT_OF_MEMORY)
            destroy_grouped(plan);
        else if (status != PL_OK || plan->diagonals.memory || plan->rest)
            return status;
    }
    return pl_two_pass_normal.create(context, pattern, &plan->two_passes);
}

static pl_status set_values(void *self, const void *values)
{
    const normal *plan = (normal *)self;
    if (plan->two_passes)
        return pl_two_pass_normal.set_values(plan->two_passes, values);
    if (plan->rest) {
        PL_GPU_TRY(pl_grouped_set_values(plan->context, plan->a, plan->grouped, values));
        return pl_tuned_spmv_t.set_values(plan->rest, plan->grouped.rest_values);
    }
    return pl_diagonals_set_values(plan->context, plan->a, plan->diagonals, values);
}

static pl_status multiply(void *self, const void *x, void *y, pl_update update)
{
    const normal *plan = (normal *)self;
    if (plan->two_passes)
        return pl_two_pass_normal.multiply(plan->two_passes, x, y, update);
    if (plan->rest) {
        PL_GPU_TRY(pl_grouped_multiply(plan->context, plan->grouped, x));
        return pl_tuned_spmv_t.multiply(plan->rest, plan->grouped.between, y, update);
    }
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
    destroy_grouped(plan);
    pl_release(plan->context, plan->diagonals.memory);
    free(plan);
}

const pl_product_ops pl_tuned_normal = {create, set_values, multiply, wait_for, destroy};
