/* The CSR product in equal shares. */
#include "solvers/tuned/sparse/balanced.cuh"

/* Large shares cut fewer long rows, and small ones spread a small matrix over more processors. */
constexpr int SMALL_BLOCK = 256, LARGE_BLOCK = 512, PER_THREAD = 4;
constexpr int MANY_ENTRIES = 1 << 16; /* for each processor */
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

/* On the path, row r starts at r + row_start[r]. */
static __global__ void find_starts(pl_balanced plan)
{
    int64_t share = pl_thread_index();
    if (share > plan.count)
        return;
    const int32_t *start = plan.a.pattern.row_start;
    int64_t place = share * share_size(plan.threads), row = 0;
    for (int64_t last = plan.a.rows(); row < last;) {
        int64_t middle = (row + last + 1) / 2;
        if (middle + start[middle] <= place)
            row = middle;
        else
            last = middle - 1;
    }
    bool inside = row < plan.a.rows() && start[row + 1] - start[row] > short_row(plan.threads);
    plan.starts[share] = {(int32_t)row, inside ? (int32_t)(place - row) : start[row]};
    plan.arrivals[share] = 0;
}

static void lay_out(void *self, pl_layout *layout)
{
    pl_balanced *plan = (pl_balanced *)self;
    size_t size = pl_real_size(plan->a.pattern.precision);
    plan->starts = pl_take<pl_share_start>(layout, plan->count + 1);
    plan->arrivals = pl_take<int32_t>(layout, plan->count + 1);
    plan->parts = pl_layout_take(layout, 2 * plan->count, size);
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

/* Hands in the owner's part of a row that spans shares `first` to `last`. If the others are in,
 * returns true and the whole sum. The whole warp calls it. */
template <typename real>
static __device__ bool hand_in(const pl_balanced &plan, int owner, int first, int last, real &sum)
{
    int lane = threadIdx.x % PL_WARP, arrived = 0;
    real *parts = (real *)plan.parts;
    first = __shfl_sync(PL_ALL_LANES, first, owner);
    last = __shfl_sync(PL_ALL_LANES, last, owner);
    if (lane == owner) {
        parts[2 * blockIdx.x + ((int)blockIdx.x == first)] = sum;
        /* Counts round to zero. It orders memory at less cost than a full fence on either side. */
        asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                     : "=r"(arrived)
                     : "l"(plan.arrivals + first), "r"(last - first)
                     : "memory");
    }
    if (__shfl_sync(PL_ALL_LANES, arrived, owner) != last - first)
        return false;
    __syncwarp(); /* passes what the owner has acquired on to the other lanes */
    real whole = 0;
#pragma unroll 8
    for (int share = first + lane; share <= last; share += PL_WARP)
        whole += __ldcg(parts + 2 * share + (share == first));
    whole = pl_warp_sum(whole);
    sum = lane == owner ? whole : sum;
    return true;
}

/* A thread block owns a share. Threads first take entries in turn; then each row gets a group of
 * as many lanes as there are to spare. */
template <typename real, int THREADS>
static __global__ void __launch_bounds__(THREADS)
    multiply_shares(pl_balanced plan, const real *x, real *y, bool accumulate)
{
    constexpr int SHARE = share_size(THREADS);
    __shared__ real products[THREADS * PER_THREAD];
    if (threadIdx.x == 0) { /* so that handing in does not wait for memory */
        pl_prefetch(plan.arrivals + blockIdx.x);
        pl_prefetch((real *)plan.parts + 2 * blockIdx.x);
    }
    pl_share_start from = plan.starts[blockIdx.x], to = plan.starts[blockIdx.x + 1];
    int32_t last_row = min(to.row, (int32_t)plan.a.pattern.block_rows - 1);
    int rows = last_row - from.row + 1, count = to.entry - from.entry;
    int lane_bits = min(max(__clz(rows - 1) - __clz(THREADS - 1), 0), 5), lanes = 1 << lane_bits;
    int64_t own_first = from.row + (threadIdx.x >> lane_bits);
    bool leads = threadIdx.x % lanes == 0;

    owned_row<real> own = load_row(plan, own_first, last_row, y, leads && accumulate);
    form_products<THREADS>(plan, from.entry, count, x, products);
    __syncthreads();

    for (int done = THREADS;; done += THREADS) {
        owned_row<real> next = load_row(plan, own_first + done, last_row, y, accumulate);
        real sum = row_sum(products, max(own.begin, from.entry) - from.entry,
                           min(own.end, to.entry) - from.entry, lanes);
        bool is_here = leads && own.row >= 0 && (own.row < to.row || own.begin < to.entry);
        bool is_whole = own.begin >= from.entry && own.row < to.row;
        unsigned split = __ballot_sync(PL_ALL_LANES, is_here && !is_whole);
        for (; split; split &= split - 1) {
            int owner = __ffs(split) - 1;
            bool ended = hand_in(plan, owner, (int)(((uint32_t)own.row + own.begin) / SHARE),
                                 (int)(((uint32_t)own.row + own.end) / SHARE), sum);
            is_whole |= ended && (int)threadIdx.x % PL_WARP == owner;
        }
        if (is_here && is_whole)
            y[own.row] = own.before + sum;
        if (done >= rows)
            break;
        own = next;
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
