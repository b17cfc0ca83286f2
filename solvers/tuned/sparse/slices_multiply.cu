/* The product with a sliced matrix. */
#include "solvers/tuned/sparse/slices.cuh"

constexpr int THREADS = 128;
constexpr int LONG_ROW_LANES = 8;
constexpr int SHORT_SLICE = 16; /* steps; too few to hide their latency without a prefetch */

/* The steps that a warp loads at once. Floats do better with fewer, and more warps. */
template <typename real>
constexpr int BATCH = sizeof(real);

/* Walks through the jumps of a slice. */
struct jump_reader {
    const uint32_t *last_read;
    uint32_t lanes_so_far; /* this lane and those before it */

    __device__ __forceinline__ uint32_t next(uint32_t mask)
    {
        uint32_t jump = mask ? __ldg(last_read + __popc(mask & lanes_so_far)) : 1;
        last_read += __popc(mask);
        return jump;
    }
};

template <int count, typename real>
static __device__ __forceinline__ real add_steps(real sum, const uint32_t *masks,
                                                 jump_reader &jumps, uint32_t &column,
                                                 const real *values, const real *x)
{
    real value[count], factor[count];
    uint32_t jump[count];
#pragma unroll
    for (int k = 0; k < count; k++) {
        value[k] = __ldcs(values + k * PL_WARP);
        jump[k] = __ldg(masks + k);
    }
#pragma unroll
    for (int k = 0; k < count; k++)
        jump[k] = jumps.next(jump[k]);
#pragma unroll
    for (int k = 0; k < count; k++) {
        column += jump[k];
        factor[k] = (int32_t)column >= 0 ? __ldg(x + column) : 0;
    }
#pragma unroll
    for (int k = 0; k < count; k++)
        sum = fma(value[k], factor[k], sum);
    return sum;
}

/* A warp owns a slice, and a lane one of its pieces. */
template <typename real>
static __global__ void __launch_bounds__(THREADS)
    multiply_slices(pl_slices slices, const real *x, real *y, bool accumulate)
{
    int slice = blockIdx.x * (THREADS / PL_WARP) + threadIdx.x / PL_WARP;
    int lane = threadIdx.x % PL_WARP;
    if (slice >= slices.count)
        return;
    int64_t first_step = __ldg(slices.first_step + slice);
    int steps = __ldg(slices.first_step + slice + 1) - (int)first_step;
    const uint32_t *masks = slices.codes + __ldg(slices.first_word + slice);
    const real *values = (const real *)slices.values + first_step * PL_WARP + lane;
    if (steps <= SHORT_SLICE && lane * PL_LINE<real> < steps * PL_WARP)
        pl_prefetch(values - lane + lane * PL_LINE<real>);

    uint32_t target_mask = __ldg(masks);
    jump_reader jumps = {masks + steps, PL_ALL_LANES >> (PL_WARP - 1 - lane)};
    int32_t target = lane + jumps.next(target_mask | 1);
    bool is_row = (uint32_t)target < (uint32_t)slices.rows;
    real before = is_row && accumulate ? y[target] : 0;
    uint32_t column = target_mask & 1 ? target : 0;
    masks++;

    real sum = 0;
#pragma unroll
    for (int batch = BATCH<real>; batch >= 4; batch /= 2) {
#pragma unroll 1
        for (; steps >= batch; steps -= batch, masks += batch, values += batch * PL_WARP)
            sum = batch == 8 ? add_steps<8>(sum, masks, jumps, column, values, x)
                             : add_steps<4>(sum, masks, jumps, column, values, x);
    }
    if (steps == 3)
        sum = add_steps<3>(sum, masks, jumps, column, values, x);
    else if (steps == 2)
        sum = add_steps<2>(sum, masks, jumps, column, values, x);
    else if (steps == 1)
        sum = add_steps<1>(sum, masks, jumps, column, values, x);

    if (is_row)
        y[target] = before + sum;
    else if (target >= 0)
        ((real *)slices.partials)[target - slices.rows] = sum;
}

/* A thread block owns one of the longest rows, or a group of lanes one of the other long ones. */
template <typename real>
static __global__ void add_partials(pl_slices slices, real *y)
{
    bool whole_block = (int)blockIdx.x < slices.longest_count;
    int lanes = whole_block ? PL_BLOCK : LONG_ROW_LANES, lane = threadIdx.x % lanes;
    int64_t past_longest = pl_thread_index() - (int64_t)slices.longest_count * PL_BLOCK;
    int64_t i = whole_block ? blockIdx.x : slices.longest_count + past_longest / LONG_ROW_LANES;
    pl_long_row own = i < slices.long_count ? slices.long_rows[i] : pl_long_row{-1, 0, 0};
    bool writes = lane == 0 && own.row >= 0;
    real before = writes ? y[own.row] : 0;

    real sum = 0;
#pragma unroll 8
    for (int k = own.first + lane; k < own.end; k += lanes)
        sum += ((const real *)slices.partials)[k];
    sum = whole_block ? pl_block_sum(sum) : pl_warp_sum<LONG_ROW_LANES>(sum);
    if (writes)
        y[own.row] = before + sum;
}

pl_status pl_slices_multiply(pl_context *context, pl_precision precision, const pl_slices &slices,
                             const void *x, void *y, pl_update update)
{
    return pl_with_real(precision, [&](auto zero) {
        using real = decltype(zero);
        pl_grid grid = {pl_ceil_div(slices.count, THREADS / PL_WARP), THREADS};
        PL_GPU_TRY(
            pl_launch(context, multiply_slices<real>, grid, slices, x, y, update == PL_ACCUMULATE));
        int64_t threads = (int64_t)slices.longest_count * PL_BLOCK +
                          (int64_t)(slices.long_count - slices.longest_count) * LONG_ROW_LANES;
        return pl_launch_each(context, add_partials<real>, threads, slices, y);
    });
}
