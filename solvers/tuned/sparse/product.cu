/* The tuned spmv and spmv-t: picks the form of the matrix from its pattern. */
#include "solvers/tuned/operations.h"
#include "solvers/tuned/sparse/balanced.cuh"
#include "solvers/tuned/sparse/diagonals.cuh"
#include "solvers/tuned/sparse/plain.cuh"
#include "solvers/tuned/sparse/slices.cuh"
#include "solvers/vendor/stored.h"

#include <initializer_list>
#include <stdlib.h>

constexpr int WARP_BITS = 5, BLOCK_BITS = 8;
static_assert(1 << BLOCK_BITS == PL_BLOCK);
constexpr int PLAIN_THREADS = 1024; /* for each processor: all are in flight at once */

/* A lane walks its piece of a slice alone. That pays if it is short, or if there are enough. */
constexpr int SHORT_PIECE = 16;
constexpr int MANY_ENTRIES = 1 << 14; /* for each processor */

/* At most one of the three forms has memory. With none, the product is the plain one. */
struct product {
    pl_context *context;
    pl_gpu_transpose transpose;
    pl_stored_csr expanded; /* of a small block matrix */
    pl_operand a;
    int64_t outputs;
    pl_diagonals diagonals;
    pl_slices slices;
    pl_balanced balanced;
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

static bool is_small(const product *plan)
{
    int64_t processors = pl_gpu_of(plan->context)->processors;
    return pl_entry_count(plan->a.pattern) < processors * MANY_ENTRIES;
}

/* Diagonals if there are few; else plain if the matrix is small and its rows suit a group of lanes
 * or a block; else slices if they halve the indices; else equal shares. */
static pl_status choose_form(product *plan)
{
    pl_context *context = plan->context;
    const pl_operand &a = plan->a;
    PL_GPU_TRY(pl_diagonals_create(context, a, &plan->diagonals));
    if (plan->diagonals.memory)
        return PL_OK;

    int64_t processors = pl_gpu_of(context)->processors, entries = pl_entry_count(a.pattern);
    int64_t longest = 0;
    PL_GPU_TRY(pl_find_longest_row(context, a, &longest));
    int bits = lane_bits_for(longest);
    if (longest <= PL_PLAIN_BATCH << bits && a.rows() << bits <= processors * PLAIN_THREADS) {
        plan->lane_bits = bits;
        return PL_OK;
    }
    bool rows_fill_blocks =
        entries / a.rows() > 3 * PL_BLOCK / 2 && longest <= 4 * PL_PLAIN_BATCH * PL_BLOCK;
    if (rows_fill_blocks && is_small(plan)) {
        plan->lane_bits = BLOCK_BITS;
        return PL_OK;
    }

    if (pl_slices_can_hold(a) && (longest <= SHORT_PIECE || !is_small(plan)))
        PL_GPU_TRY(pl_slices_create(context, a, longest, a.is_csr() ? entries / 2 : INT32_MAX,
                                    &plan->slices));
    if (plan->slices.count > 0 || !a.is_csr())
        return PL_OK;
    return pl_balanced_create(context, a, &plan->balanced);
}

/* A form that is asked for by name, but cannot hold the matrix, leaves the plain product. */
static pl_status analyse(product *plan, const char *form)
{
    pl_context *context = plan->context;
    const pl_operand &a = plan->a;
    if (strcmp(form, "best") == 0)
        return choose_form(plan);
    if (strcmp(form, "balanced") == 0)
        return a.is_csr() ? pl_balanced_create(context, a, &plan->balanced) : PL_OK;
    if (strcmp(form, "sliced") == 0 && pl_slices_can_hold(a))
        return pl_slices_create(context, a, INT32_MAX, INT32_MAX, &plan->slices);
    if (strcmp(form, "sliced") == 0 || strcmp(form, "plain") == 0)
        return PL_OK;
    return pl_fail(context, PL_MISUSE, "sparse is best, plain, balanced or sliced, not '%s'", form);
}

static pl_status create(pl_context *context, const pl_sparse_pattern *pattern, bool transposed,
                        void **self)
{
    product *plan = (product *)(*self = calloc(1, sizeof *plan));
    if (!plan)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for a plan");
    plan->context = context;
    plan->a = {*pattern, nullptr};
    plan->outputs = transposed ? plan->a.cols() : plan->a.rows();
    if (pattern->blocks == 0)
        return PL_OK;
    if (!plan->a.is_csr() && is_small(plan) &&
        pl_stored_create(context, pattern, transposed, &plan->expanded) == PL_OK) {
        plan->a = {plan->expanded.pattern, plan->expanded.source};
    } else if (transposed) {
        PL_GPU_TRY(pl_gpu_transpose_create(context, *pattern, &plan->transpose));
        plan->a = {plan->transpose.pattern, plan->transpose.origin};
    }
    plan->lane_bits = lane_bits_for(pl_entry_count(*pattern) / plan->outputs);

    pl_status status = analyse(plan, pl_setting(context, "sparse", "best"));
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
    if (plan->diagonals.memory)
        return pl_diagonals_set_values(plan->context, plan->a, plan->diagonals, values);
    if (plan->balanced.memory)
        return pl_balanced_set_values(plan->context, &plan->balanced, values);
    return pl_slices_set_values(plan->context, plan->a, plan->slices, values);
}

static pl_status multiply(void *self, const void *x, void *y, pl_update update)
{
    const product *plan = (product *)self;
    pl_context *context = plan->context;
    pl_precision precision = plan->a.pattern.precision;
    if (plan->diagonals.memory)
        return pl_diagonals_multiply(context, precision, plan->diagonals, x, y, update);
    if (plan->balanced.memory)
        return pl_balanced_multiply(context, plan->balanced, x, y, update);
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
    for (void *memory : {plan->diagonals.memory, plan->balanced.memory, plan->transpose.memory,
                         plan->expanded.workspace})
        pl_release(plan->context, memory);
    free(plan);
}

const pl_product_ops pl_tuned_spmv = {create_plain, set_values, multiply, wait_for, destroy};
const pl_product_ops pl_tuned_spmv_t = {create_transposed, set_values, multiply, wait_for, destroy};
