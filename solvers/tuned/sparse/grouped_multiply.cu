/* The pass over a matrix whose rows are grouped. */
#include "solvers/tuned/sparse/grouped.cuh"

constexpr int THREADS = 128, WARPS = THREADS / PL_WARP;

/* Returns the row's entry of A x, and adds its terms to the sums. */
template <typename real>
static __device__ __forceinline__ real add_row(const pl_grouped &g, int32_t row, int32_t own_column,
                                               const real *x, const volatile real *shared_x,
                                               real (&sums)[PL_MAX_SHARED])
{
    const real *values = (const real *)g.values + pl_grouped_place(g, row);
    real value[PL_MAX_SHARED], own[PL_MAX_OWN], own_x[PL_MAX_OWN];
#pragma unroll
    for (int k = 0; k < PL_MAX_SHARED; k++)
        value[k] = k < g.shared ? __ldcs(values + k * PL_WARP) : 0;
#pragma unroll
    for (int k = 0; k < PL_MAX_OWN; k++) {
        own[k] = k < g.own ? __ldcs(values + (g.shared + k) * PL_WARP) : 0;
        own_x[k] = k < g.own ? __ldg(x + min(own_column + k, g.cols - 1)) : 0;
    }

    real inner = 0;
#pragma unroll
    for (int k = 0; k < PL_MAX_SHARED; k++)
        inner = fma(value[k], (real)shared_x[k], inner);
#pragma unroll
    for (int k = 0; k < PL_MAX_OWN; k++)
        inner = pl_add_product(inner, own[k], own_x[k]);
#pragma unroll
    for (int k = 0; k < PL_MAX_SHARED; k++)
        sums[k] = fma(value[k], inner, sums[k]);
    return inner;
}

/* A warp owns a chunk, and a lane every 32nd of its rows. The chunk's entries of x are in shared
 * memory, and volatile so that they stay out of the registers. */
template <typename real>
static __global__ void __launch_bounds__(THREADS) multiply_chunks(pl_grouped g, const real *x)
{
    __shared__ real shared_x[WARPS][PL_MAX_SHARED];
    int lane = threadIdx.x % PL_WARP, warp = threadIdx.x / PL_WARP;
    int index = blockIdx.x * WARPS + warp;
    if (index >= g.chunk_count)
        return;
    pl_row_chunk chunk = g.chunks[index];
    int32_t row = chunk.begin / PL_WARP * PL_WARP + lane;
    int32_t own_column = __ldcs(g.own_column + min(row, chunk.end - 1));

    /* The rows of the sums are the last of R, and have one entry each. */
    const int32_t *columns = g.rest.column + g.rest.blocks - (g.rest.block_rows - chunk.first_sum);
    if (lane < PL_MAX_SHARED)
        shared_x[warp][lane] = lane < chunk.shared ? x[columns[lane]] : 0;
    __syncwarp();

    real *between = (real *)g.between, sums[PL_MAX_SHARED] = {};
#pragma unroll 1
    for (; row - lane < chunk.end; row += PL_WARP) {
        int32_t next_column = __ldcs(g.own_column + min(row + PL_WARP, chunk.end - 1));
        if (row >= chunk.begin && row < chunk.end)
            between[row] = add_row(g, row, own_column, x, shared_x[warp], sums);
        own_column = next_column;
    }

    real own_sum = 0;
#pragma unroll
    for (int k = 0; k < PL_MAX_SHARED; k++) {
        real sum = k < g.shared ? pl_warp_sum(sums[k]) : 0;
        own_sum = lane == k ? sum : own_sum;
    }
    if (lane < chunk.shared)
        between[chunk.first_sum + lane] = own_sum;
}

pl_status pl_grouped_multiply(pl_context *context, const pl_grouped &grouped, const void *x)
{
    return pl_with_real(grouped.rest.precision, [&](auto zero) {
        return pl_launch(context, multiply_chunks<decltype(zero)>,
                         {pl_ceil_div(grouped.chunk_count, WARPS), THREADS}, grouped, x);
    });
}
