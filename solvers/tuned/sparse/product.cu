/* The tuned spmv and spmv-t: picks between the plain and the sliced product. */
#include "solvers/tuned/operations.h"
#include "solvers/tuned/sparse/plain.cuh"
#include "solvers/tuned/sparse/slices.cuh"

#include <stdlib.h>

constexpr int WARP_BITS = 5;
constexpr int THREADS_PER_PROCESSOR = 2048;

struct product {
    pl_context *context;
    pl_gpu_transpose transpose;
    pl_operand a;
    int64_t outputs;
    pl_slices slices; /* none for the plain product */
    int lane_bits;
    const void *values;
};

/* Enough lanes, up to a warp, to load a row of this length in one batch. */
static int lane_bits_for(int64_t length)
{
    int bits = 0;
    while (bits < WARP_BITS && (PL_PLAIN_BATCH << bits) < length)
        bits++;
    return bits;
}

/* A matrix is small if all its rows are in flight at once, and none needs many batches. */
static pl_status is_small(product *plan, bool *small)
{
    int64_t threads = (int64_t)pl_gpu_of(plan->context)->processors * THREADS_PER_PROCESSOR;
    *small = false;
    if (plan->a.rows() << plan->lane_bits > threads)
        return PL_OK;
    int64_t longest = 0;
    PL_GPU_TRY(pl_find_longest_row(plan->context, plan->a, &longest));
    while (plan->lane_bits < lane_bits_for(longest) &&
           plan->a.rows() << plan->lane_bits < threads / 2)
        plan->lane_bits++;
    *small = longest <= 3 * PL_PLAIN_BATCH << plan->lane_bits;
    return PL_OK;
}

static pl_status analyse(product *plan, const char *form)
{
    bool small = false;
    if (strcmp(form, "best") == 0)
        PL_GPU_TRY(is_small(plan, &small));
    if (small || strcmp(form, "plain") == 0 || !pl_slices_can_hold(plan->a))
        return PL_OK;
    return pl_slices_create(plan->context, plan->a, &plan->slices);
}

static pl_status create(pl_context *context, const pl_sparse_pattern *pattern, bool transposed,
                        void **self)
{
    const char *form = pl_setting(context, "sparse", "best");
    if (strcmp(form, "best") != 0 && strcmp(form, "plain") != 0 && strcmp(form, "sliced") != 0)
        return pl_fail(context, PL_MISUSE, "sparse is best, plain or sliced, not '%s'", form);
    product *plan = (product *)(*self = calloc(1, sizeof *plan));
    if (!plan)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for a plan");
    plan->context = context;
    plan->a = {*pattern, nullptr};
    plan->outputs = transposed ? plan->a.cols() : plan->a.rows();
    if (pattern->blocks == 0)
        return PL_OK;
    if (transposed) {
        PL_GPU_TRY(pl_gpu_transpose_create(context, *pattern, &plan->transpose));
        plan->a = {plan->transpose.pattern, plan->transpose.origin};
    }
    plan->lane_bits = lane_bits_for(pl_entry_count(*pattern) / plan->outputs);

    pl_status status = analyse(plan, form);
    if (status != PL_OUT_OF_MEMORY)
        return status;
    pl_slices_destroy(context, &plan->slices); /* the plain product needs no room */
    return PL_OK;
}

static pl_status create_plain(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    return create(context, pattern, false, self);
}

static pl_status create_transposed(pl_context *context, const pl_sparse_pattern *pattern,
                                   void **self)
{
    return create(context, pattern, true, self);
}

static pl_status set_values(void *self, const void *values)
{
    product *plan = (product *)self;
    plan->values = values;
    return pl_slices_set_values(plan->context, plan->a, plan->slices, values);
}

static pl_status multiply(void *self, const void *x, void *y, pl_update update)
{
    const product *plan = (product *)self;
    pl_context *context = plan->context;
    pl_precision precision = plan->a.pattern.precision;
    if (plan->slices.count > 0)
        return pl_slices_multiply(context, precision, plan->slices, x, y, update);
    if (plan->a.pattern.blocks > 0)
        return pl_plain_multiply(context, plan->a, plan->lane_bits, plan->values, x, y, update);
    if (update == PL_OVERWRITE && plan->outputs > 0)
        PL_CUDA_TRY(context, cudaMemsetAsync(y, 0, plan->outputs * pl_real_size(precision),
                                             pl_stream(context)));
    return PL_OK;
}

static pl_status wait_for(void *self, pl_outcome *outcome)
{
    return pl_gpu_wait(((product *)self)->context, nullptr, outcome);
}

static void destroy(void *self)
{
    product *plan = (product *)self;
    pl_slices_destroy(plan->context, &plan->slices);
    pl_release(plan->context, plan->transpose.memory);
    free(plan);
}

const pl_product_ops pl_tuned_spmv = {create_plain, set_values, multiply, wait_for, destroy};
const pl_product_ops pl_tuned_spmv_t = {create_transposed, set_values, multiply, wait_for, destroy};
