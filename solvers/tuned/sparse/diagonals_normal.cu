/* A' A x in one read of a matrix that is stored by diagonals. */
#include "solvers/tuned/sparse/diagonals.cuh"

#include <cuda_pipeline.h>

constexpr int TILE = PL_TILE_ROWS;
constexpr int FEW = PL_FEW_DIAGONALS;
constexpr int MOST_FOR_THREE = 28; /* diagonals, if three blocks are to share the registers */

/* The blocks that fill a processor. It takes them all to keep a narrow band's loads in flight. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int FULL_OCCUPANCY = 2048 / TILE;
#else
constexpr int FULL_OCCUPANCY = 1024 / TILE;
#endif

/* A thread's row of a tile. The loops over it are unrolled for the most diagonals, so that it stays
 * in registers. */
template <typename real, int most>
struct loaded_row {
    real value[most], factor[most <= FEW ? most : 1];

    __device__ __forceinline__ void load(const pl_diagonals &d, int32_t row, int k,
                                         const real *values, const real *x)
    {
        value[k] = __ldcs(values + k * TILE);
        if constexpr (most <= FEW)
            factor[k] = pl_diagonal_factor(d, row, k, x);
    }

    /* The row's entry of A x. */
    __device__ __forceinline__ real times(const pl_diagonals &d, const real *window) const
    {
        real sum = 0;
#pragma unroll
        for (int k = 0; k < most; k++) {
            real own = most <= FEW ? factor[most <= FEW ? k : 0] : window[d.shift[k]];
            sum = pl_add_product(sum, value[k], own);
        }
        return sum;
    }
};

/* threadIdx.x, read afresh. The compiler would keep an address for each diagonal from one tile to
 * the next, and run out of registers. */
static __device__ __forceinline__ unsigned own_place()
{
    unsigned place = threadIdx.x;
    asm volatile("" : "+r"(place));
    return place;
}

/* Starts to copy the entries of x that a tile needs, laid out like the running sums. Loading them
 * when they are needed would wait behind the other blocks' values, several times over. */
template <typename real>
static __device__ __forceinline__ void fetch_window(const pl_diagonals &d, int32_t tile,
                                                    const real *x, real *window)
{
#pragma unroll 1
    for (int g = 0; g < d.band_count; g++) {
        uint32_t column = tile * TILE + threadIdx.x + d.bands[g].offset;
#pragma unroll 1
        for (int i = d.bands[g].first_sums; i < d.bands[g].end_sums; i++, column += TILE)
            __pipeline_memcpy_async(window + i * TILE + threadIdx.x,
                                    x + min(column, (uint32_t)d.cols - 1), sizeof(real));
    }
    __pipeline_commit();
}

/* Takes the first tile of a band's sums, which is complete, and moves the others up. */
template <typename real>
static __device__ __forceinline__ real advance(const pl_band &band, real *sums)
{
    real carried = 0;
#pragma unroll 1
    for (int i = band.end_sums - 1; i >= band.first_sums; i--) {
        real held = sums[i * TILE];
        sums[i * TILE] = carried;
        carried = held;
    }
    return carried;
}

/* A thread block owns a stretch of tiles. A thread owns one row of each, and between tiles one
 * place in each tile of running sums. The rows of one diagonal add to different sums, so the
 * diagonals take turns. A value that has had its turn makes room for the next tile's. */
template <typename real, int most>
static __global__ void __launch_bounds__(TILE, most <= 3                ? FULL_OCCUPANCY
                                               : most <= MOST_FOR_THREE ? 3
                                                                        : 2)
    multiply_tiles(const __grid_constant__ pl_diagonals d, const real *x, real *y, bool accumulate)
{
    extern __shared__ double shared[];
    int sum_tiles = d.bands[d.band_count - 1].end_sums;
    real *window = (real *)shared + sum_tiles * TILE;
    int32_t first = blockIdx.x * d.tiles_per_block, end = min(first + d.tiles_per_block, d.tiles);
    int32_t first_needed = max(first * TILE - d.reach, 0), tile = first_needed / TILE;
    int32_t row = tile * TILE + threadIdx.x;
    const real *values = (const real *)d.values + (int64_t)tile * d.count * TILE + threadIdx.x;
    loaded_row<real, most> loaded = {};
#pragma unroll
    for (int k = 0; k < most; k++) {
        loaded.value[k] = pl_missing<real>();
        if (k < d.count && row >= first_needed)
            loaded.load(d, row, k, values, x);
    }
    for (int i = 0; i < sum_tiles; i++)
        ((real *)shared)[i * TILE + threadIdx.x] = 0;
    if (most > FEW)
        fetch_window(d, tile, x, window);

    for (; tile < end; tile++, row += TILE) {
        int32_t column = row + d.offset[0];
        values += d.count * TILE;
        bool writes_y = !d.band_sums && tile >= first && (uint32_t)column < (uint32_t)d.cols;
        real before = writes_y && accumulate ? y[column] : 0;
        if (most > FEW) {
            __pipeline_wait_prior(0);
            __syncthreads();
        }
        real inner = loaded.times(d, window + own_place());
        real *sums = (real *)shared + own_place();
        if (writes_y && accumulate && threadIdx.x % PL_LINE<real> == 0)
            pl_prefetch(y + min(column + TILE, d.cols - 1));
#pragma unroll
        for (int k = 0; k < most; k++) {
            if (k >= d.count)
                break;
            sums[d.shift[k]] = pl_add_product(sums[d.shift[k]], loaded.value[k], inner);
            if (tile + 1 < end)
                loaded.load(d, row + TILE, k, values, x);
            __syncthreads();
            if (most > FEW && k == 0 && tile + 1 < end)
                fetch_window(d, tile + 1, x, window);
        }
#pragma unroll 1
        for (int g = 0; g < d.band_count; g++) {
            real sum = advance(d.bands[g], sums);
            if (writes_y)
                y[column] = before + sum;
            if (d.band_sums && tile >= first)
                ((real *)d.band_sums)[(int64_t)g * d.tiles * TILE + row] = sum;
        }
    }
}

/* A thread owns an entry of y. */
template <typename real>
static __global__ void add_bands(const __grid_constant__ pl_diagonals d, real *y, bool accumulate)
{
    int64_t column = pl_thread_index(), rows = (int64_t)d.tiles * TILE;
    if (column >= d.cols)
        return;
    real before = accumulate ? y[column] : 0, sum = 0;
#pragma unroll 3
    for (int g = 0; g < d.band_count; g++) {
        int64_t row = column - d.bands[g].offset;
        sum += row >= 0 && row < rows ? __ldcs((const real *)d.band_sums + g * rows + row) : 0;
    }
    y[column] = before + sum;
}

template <typename real>
static auto kernel_for(const pl_diagonals &d)
{
    if (d.count <= FEW)
        return d.count <= 3 ? multiply_tiles<real, 3> : multiply_tiles<real, FEW>;
    if (d.count <= MOST_FOR_THREE)
        return d.count <= 16 ? multiply_tiles<real, 16> : multiply_tiles<real, MOST_FOR_THREE>;
    return multiply_tiles<real, PL_MAX_DIAGONALS>;
}

pl_status pl_diagonals_occupancy(pl_context *context, pl_precision precision, const pl_diagonals &d,
                                 int *blocks)
{
    int most = pl_gpu_of(context)->max_shared_bytes;
    *blocks = 0;
    if (d.shared_bytes > (size_t)most)
        return PL_OK;
    return pl_with_real(precision, [&](auto zero) {
        auto kernel = kernel_for<decltype(zero)>(d);
        PL_GPU_TRY(pl_allow_shared(context, kernel, most));
        PL_CUDA_TRY(context, cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, TILE,
                                                                           d.shared_bytes));
        return PL_OK;
    });
}

pl_status pl_diagonals_multiply_normal(pl_context *context, pl_precision precision,
                                       const pl_diagonals &d, const void *x, void *y,
                                       pl_update update)
{
    pl_grid grid = {pl_ceil_div(d.tiles, d.tiles_per_block), TILE, d.shared_bytes};
    bool accumulate = update == PL_ACCUMULATE;
    return pl_with_real(precision, [&](auto zero) {
        using real = decltype(zero);
        PL_GPU_TRY(pl_launch(context, kernel_for<real>(d), grid, d, x, y, accumulate));
        return pl_launch_each(context, add_bands<real>, d.band_sums ? d.cols : 0, d, y, accumulate);
    });
}
