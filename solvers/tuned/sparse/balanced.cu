/* The CSR product in equal shares. */
#include "solvers/tuned/sparse/balanced.cuh"

#include "solvers/gpu/gather.h"

/* Large shares cut fewer long rows, and small ones spread a small matrix over more processors. */
constexpr int SMALL_BLOCK = 256, LARGE_BLOCK = 512, PER_THREAD = 4;
constexpr int MANY_ENTRIES = 1 << 16; /* for each processor */
constexpr int PARTS_AT_ONCE = 8;      /* for each lane */
constexpr int LANE_TERMS = 16; /* a row with more for each of its lanes gets the whole warp */

/* The most by which a share grows when it begins at a row's start. */
static constexpr __host__ __device__ int short_row(int threads)
{
    return threads == LARGE_BLOCK ? 256 : 64;
}

static constexpr __host__ __device__ int share_size(int threads)
{
    return threads * PER_THREAD - short_row(threads);
}

static __global__ void find_starts(pl_balanced plan)
{
    int64_t share = pl_thread_index();
    if (share > plan.count)
        return;
    const int32_t *start = plan.a.pattern.row_start;
    int64_t place = share * share_size(plan.threads);
    int32_t row = pl_row_on_path(plan.a.pattern, place);
    bool inside = row < plan.a.rows() && start[row + 1] - start[row] > short_row(plan.threads);
    plan.starts[share] = {row, inside ? (int32_t)(place - row) : start[row]};
}

static void lay_out(void *self, pl_layout *layout)
{
    pl_balanced *plan = (pl_balanced *)self;
    size_t size = pl_real_size(plan->a.pattern.precision);
    plan->starts = pl_take<pl_share_start>(layout, plan->count + 1);
    plan->parts = pl_layout_take(layout, plan->count, size);
    if (plan->a.origin)
        plan->stored = pl_layout_take(layout, plan->a.pattern.blocks, size);
}

pl_status pl_balanced_create(pl_context *context, const pl_operand &a, pl_balanced *balanced)
{
    *balanced = {};
    balanced->a = a;
    bool large = a.pattern.blocks >= (int64_t)pl_gpu_of(context)->processors * MANY_ENTRIES;
    balanced->threads = large ? LARGE_BLOCK : SMALL_BLOCK;
    balanced->count =
        (int32_t)pl_ceil_div(a.rows() + a.pattern.blocks, share_size(balanced->threads));
    PL_GPU_TRY(pl_workspace_create(context, lay_out, balanced, &balanced->memory));
    size_t bytes = balanced->count * pl_real_size(a.pattern.precision);
    PL_CUDA_TRY(context, cudaMemsetAsync(balanced->parts, 0xff, bytes, pl_stream(context)));
    return pl_launch_each(context, find_starts, balanced->count + 1, *balanced);
}

pl_status pl_balanced_set_values(pl_context *context, pl_balanced *balanced, const void *values)
{
    const pl_operand &a = balanced->a;
    balanced->values = a.origin ? balanced->stored : values;
    return pl_gather(context, a.pattern.precision, a.origin ? a.pattern.blocks : 0, a.origin,
                     values, balanced->stored);
}

/* A row, as the group of lanes that owns it sees it. */
template <typename real>
struct owned_row {
    int32_t row, begin, end; /* its entries, also those outside the share */
    real before;             /* y, in the group's first lane */
};

/* Rows past the last are empty. */
template <typename real>
static __device__ __forceinline__ owned_row<real>
load_row(const pl_balanced &plan, int64_t row, int32_t last, const real *y, bool reads_y)
{
    if (row > last)
        return {-1, 0, 0, 0};
    const int32_t *start = plan.a.pattern.row_start + row;
    return {(int32_t)row, __ldg(start), __ldg(start + 1), reads_y ? y[row] : 0};
}

template <int THREADS, typename real>
static __device__ __forceinline__ void form_products(const pl_balanced &plan, int32_t first,
                                                     int count, const real *x, real *products)
{
    const int32_t *columns = plan.a.pattern.column + first + threadIdx.x;
    const real *values = (const real *)plan.values + first + threadIdx.x;
    int32_t column[PER_THREAD];
    real value[PER_THREAD];
    count -= threadIdx.x;
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++) {
        column[k] = k * THREADS < count ? __ldcs(columns + k * THREADS) : 0;
        value[k] = k * THREADS < count ? __ldcs(values + k * THREADS) : 0;
    }
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++)
        products[threadIdx.x + k * THREADS] = value[k] * __ldg(x + column[k]);
}

template <typename real>
static __device__ __forceinline__ real group_sum(const real *products, int begin, int end,
                                                 int lanes)
{
    real sum = 0;
#pragma unroll 4
    for (int k = begin + (threadIdx.x & (lanes - 1)); k < end; k += lanes)
        sum += products[k];
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(PL_ALL_LANES, sum, distance);
    return sum;
}

/* The sum of a group's products, in its first lane. The whole warp calls it. */
template <typename real>
static __device__ __forceinline__ real row_sum(const real *products, int begin, int end, int lanes)
{
    int lane = threadIdx.x % PL_WARP;
    bool is_long = end - begin > LANE_TERMS * lanes;
    real sum = group_sum(products, begin, is_long ? begin : end, lanes);
    unsigned waiting = __ballot_sync(PL_ALL_LANES, is_long && lane % lanes == 0);
    for (; waiting; waiting &= waiting - 1) {
        int owner = __ffs(waiting) - 1;
        real whole = group_sum(products, __shfl_sync(PL_ALL_LANES, begin, owner),
                               __shfl_sync(PL_ALL_LANES, end, owner), PL_WARP);
        sum = lane == owner ? whole : sum;
    }
    return sum;
}

/* A part is its own flag, so it needs no fence. */
template <typename real>
static __device__ __forceinline__ void hand_on(const pl_balanced &plan, real part)
{
    ((volatile real *)plan.parts)[blockIdx.x] = pl_storable(part);
}

/* Waits for the parts from share `first` to the one before this, and takes them. The whole warp
 * calls it, and gets their sum. */
template <typename real>
static __device__ __forceinline__ real collect(const pl_balanced &plan, int first)
{
    volatile real *parts = (real *)plan.parts;
    int end = (int)blockIdx.x;
    real sum = 0;
    for (int share = first + threadIdx.x; share < end; share += PARTS_AT_ONCE * PL_WARP) {
        real part[PARTS_AT_ONCE];
        bool complete = false;
        while (!complete) {
            complete = true;
#pragma unroll
            for (int k = 0; k < PARTS_AT_ONCE; k++) {
                part[k] = share + k * PL_WARP < end ? parts[share + k * PL_WARP] : 0;
                complete &= pl_is_stored(part[k]);
            }
        }
#pragma unroll
        for (int k = 0; k < PARTS_AT_ONCE; k++) {
            sum += part[k];
            if (share + k * PL_WARP < end)
                parts[share + k * PL_WARP] = pl_missing<real>();
        }
    }
    return pl_warp_sum(sum);
}

/* For a share that lies within one row. */
template <int THREADS, typename real>
static __device__ __forceinline__ void hand_on_all(const pl_balanced &plan, const real *products,
                                                   int count)
{
    real sum = 0;
    for (int k = threadIdx.x; k < count; k += THREADS)
        sum += products[k];
    sum = pl_block_sum(sum);
    if (threadIdx.x == 0)
        hand_on(plan, sum);
}

/* A thread block owns a share. Threads first take entries in turn; then each row gets a group of
 * as many lanes as there are to spare. A row that began earlier is finished last, so that no block
 * waits before it has handed on its own part. */
template <typename real, int THREADS>
static __global__ void __launch_bounds__(THREADS)
    multiply_shares(pl_balanced plan, const real *x, real *y, bool accumulate)
{
    __shared__ real products[THREADS * PER_THREAD];
    pl_share_start from = plan.starts[blockIdx.x], to = plan.starts[blockIdx.x + 1];
    if (threadIdx.x == 0) /* so that collecting does not wait for memory */
        pl_prefetch((real *)plan.parts + blockIdx.x);
    int32_t last_row = min(to.row, (int32_t)plan.a.pattern.block_rows - 1);
    int rows = last_row - from.row + 1, count = to.entry - from.entry;
    int lane_bits = min(max(__clz(rows - 1) - __clz(THREADS - 1), 0), 5), lanes = 1 << lane_bits;
    int64_t own_first = from.row + (threadIdx.x >> lane_bits);
    bool leads = threadIdx.x % lanes == 0;

    owned_row<real> own = load_row(plan, own_first, last_row, y, leads && accumulate);
    form_products<THREADS>(plan, from.entry, count, x, products);
    if (from.row == to.row)
        return hand_on_all<THREADS>(plan, products, count);
    __syncthreads();

    int32_t first_begin = own.begin; /* thread 0 leads the first row */
    real unfinished = 0;
    for (int done = THREADS;; done += THREADS) {
        owned_row<real> next = load_row(plan, own_first + done, last_row, y, accumulate);
        real sum = row_sum(products, max(own.begin, from.entry) - from.entry,
                           min(own.end, to.entry) - from.entry, lanes);
        if (leads && own.row == to.row) {
            if (own.begin < to.entry)
                hand_on(plan, sum);
        } else if (leads && own.row >= 0) {
            if (own.begin < from.entry)
                unfinished = own.before + sum;
            else
                y[own.row] = own.before + sum;
        }
        if (done >= rows)
            break;
        own = next;
    }

    first_begin = __shfl_sync(PL_ALL_LANES, first_begin, 0);
    if (threadIdx.x < PL_WARP && first_begin < from.entry) {
        real earlier =
            collect<real>(plan, ((uint32_t)from.row + first_begin) / share_size(THREADS));
        if (threadIdx.x == 0)
            y[from.row] = unfinished + earlier;
    }
}

pl_status pl_balanced_multiply(pl_context *context, const pl_balanced &balanced, const void *x,
                               void *y, pl_update update)
{
    return pl_with_real(balanced.a.pattern.precision, [&](auto zero) {
        using real = decltype(zero);
        auto kernel = balanced.threads == LARGE_BLOCK ? multiply_shares<real, LARGE_BLOCK>
                                                      : multiply_shares<real, SMALL_BLOCK>;
        return pl_launch(context, kernel, {balanced.count, balanced.threads}, balanced, x, y,
                         update == PL_ACCUMULATE);
    });
}
