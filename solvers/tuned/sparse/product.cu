/* The tuned spmv and spmv-t: picks the form of the matrix from its pattern. */
#include "solvers/tuned/operations.h"
#include "solvers/tuned/sparse/balanced.cuh"
#include "solvers/tuned/sparse/diagonals.cuh"
#include "solvers/tuned/sparse/plain.cuh"
#include "solvers/tuned/sparse/slices.cuh"
#include "solvers/tuned/sparse/strips.cuh"
#include "solvers/vendor/stored.h"

#include <initializer_list>
#include <stdlib.h>

constexpr int WARP_BITS = 5, BLOCK_BITS = 8;
static_assert(1 << BLOCK_BITS == PL_BLOCK);
constexpr int PLAIN_THREADS = 1024; /* for each processor: all are in flight at once */

/* A lane walks its piece of a slice alone. That pays if it is short, or if there are enough. */
constexpr int SHORT_PIECE = 16;
constexpr int MANY_ENTRIES = 1 << 14; /* for each processor */

constexpr size_t SHORT_X_BYTES = 16 << 10;
constexpr int FEW_ROWS = 8; /* slices and strips gain from rows that share x, so they need more */

/* At most one of the four forms has memory. With none, the product is the plain one. */
struct product {
    pl_context *context;
    pl_gpu_transpose transpose;
    pl_stored_csr expanded; /* of a small block matrix */
    pl_operand a;
    int64_t outputs;
    pl_diagonals diagonals;
    pl_slices slices;
    pl_strips strips;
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

/* The lanes that the plain product wants for each row, as a power of two; -1 if it does not suit.
 * It suits a small matrix whose rows fit a group of lanes, or mostly fill a block. */
static int plain_lane_bits(const product *plan, int64_t longest)
{
    const pl_operand &a = plan->a;
    int64_t processors = pl_gpu_of(plan->context)->processors;
    int bits = lane_bits_for(longest);
    if (longest <= PL_PLAIN_BATCH << bits && a.rows() << bits <= processors * PLAIN_THREADS)
        return bits;
    bool rows_fill_blocks = pl_entry_count(a.pattern) / a.rows() > 3 * PL_BLOCK / 2 &&
                            longest <= 4 * PL_PLAIN_BATCH * PL_BLOCK;
    return rows_fill_blocks && is_small(plan) ? BLOCK_BITS : -1;
}

/* CSR has other forms, so its slices must halve the indices, unless all of x stays in L1. */
static pl_status try_slices(product *plan, int64_t longest)
{
    const pl_operand &a = plan->a;
    if (!pl_slices_can_hold(a) || (longest > SHORT_PIECE && is_small(plan)))
        return PL_OK;
    bool short_x = !is_small(plan) && a.cols() * pl_real_size(a.pattern.precision) <= SHORT_X_BYTES;
    int64_t most_words = a.is_csr() && !short_x ? a.pattern.blocks / 2 : INT32_MAX;
    return pl_slices_create(plan->context, a, longest, most_words, &plan->slices);
}

static pl_status try_strips(product *plan)
{
    bool suit = false;
    if (!is_small(plan))
        PL_GPU_TRY(pl_strips_suit(plan->context, plan->a, &suit));
    return suit ? pl_strips_create(plan->context, plan->a, &plan->strips) : PL_OK;
}

/* After a lack of room, gives back what the forms took, so that a simpler one can run. */
static pl_status excuse_lack_of_room(product *plan, pl_status status)
{
    if (status != PL_OUT_OF_MEMORY)
        return status;
    pl_slices_destroy(plan->context, &plan->slices);
    pl_strips_destroy(plan->context, &plan->strips);
    return PL_OK;
}

/* The first that suits of diagonals, the plain product, slices, strips and equal shares. */
static pl_status choose_form(product *plan)
{
    pl_context *context = plan->context;
    const pl_operand &a = plan->a;
    PL_GPU_TRY(pl_diagonals_create(context, a, &plan->diagonals));
    if (plan->diagonals.memory)
        return PL_OK;

    int64_t longest = 0;
    PL_GPU_TRY(pl_find_longest_row(context, a, &longest));
    if (int bits = plain_lane_bits(plan, longest); bits >= 0) {
        plan->lane_bits = bits;
        return PL_OK;
    }
    if (a.is_csr() && longest > a.pattern.blocks / FEW_ROWS)
        return pl_balanced_create(context, a, &plan->balanced);

    PL_GPU_TRY(excuse_lack_of_room(plan, try_slices(plan, longest)));
    if (plan->slices.count > 0 || !a.is_csr())
        return PL_OK;
    PL_GPU_TRY(excuse_lack_of_room(plan, try_strips(plan)));
    return plan->strips.count > 0 ? PL_OK : pl_balanced_create(context, a, &plan->balanced);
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
    if (strcmp(form, "strips") == 0)
        return a.is_csr() ? pl_strips_create(context, a, &plan->strips) : PL_OK;
    if (strcmp(form, "sliced") == 0 && pl_slices_can_hold(a))
        return pl_slices_create(context, a, INT32_MAX, INT32_MAX, &plan->slices);
    if (strcmp(form, "sliced") == 0 || strcmp(form, "plain") == 0)
        return PL_OK;
    return pl_fail(context, PL_MISUSE,
                   "sparse is best, plain, balanced, sliced or strips, not '%s'", form);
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

    PL_GPU_TRY(excuse_lack_of_room(plan, analyse(plan, pl_setting(context, "sparse", "best"))));
    if (plan->strips.count > 0) { /* they keep their own indices */
        pl_release(context, plan->transpose.memory);
        plan->transpose = {};
    }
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
    if (plan->strips.count > 0)
        return pl_strips_set_values(plan->context, plan->a.pattern.precision, plan->strips, values);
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
    if (plan->strips.count > 0)
        return pl_strips_multiply(context, precision, plan->strips, x, y, update);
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
    pl_strips_destroy(plan->context, &plan->strips);
    for (void *memory : {plan->diagonals.memory, plan->balanced.memory, plan->transpose.memory,
                         plan->expanded.workspace})
        pl_release(plan->context, memory);
    free(plan);
}

const pl_product_ops pl_tuned_spmv = {create_plain, set_values, multiply, wait_for, destroy};
const pl_product_ops pl_tuned_spmv_t = {create_transposed, set_values, multiply, wait_for, destroy};
