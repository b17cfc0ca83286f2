/* Products with a matrix that is stored by diagonals. */
#include "solvers/tuned/sparse/diagonals.cuh"

#include <type_traits>

constexpr int TILE = PL_TILE_ROWS;

static __device__ __forceinline__ bool is_stored(double value)
{
    return __double2hiint(value) != -1;
}

static __device__ __forceinline__ bool is_stored(float value)
{
    return __float_as_int(value) != -1;
}

/* Returns the row's entry of A x, and leaves its values in the tile, if there is one. */
template <int batch, bool keeps, typename real>
static __device__ __forceinline__ real multiply_row(const pl_diagonals &d, int32_t row,
                                                    const real *values, const real *x, real *tile)
{
    real sum = 0;
    for (int first = 0; first < d.count; first += batch) {
        real value[batch], factor[batch];
#pragma unroll
        for (int b = 0; b < batch; b++) {
            int k = min(first + b, d.count - 1);
            value[b] = __ldcs(values + k * TILE);
            factor[b] = __ldg(x + min((uint32_t)(row + d.offset[k]), (uint32_t)d.cols - 1));
        }
#pragma unroll
        for (int b = 0; b < batch; b++) {
            if (first + b < d.count) {
                if (keeps)
                    tile[(first + b) * TILE] = value[b];
                sum = is_stored(value[b]) ? fma(value[b], factor[b], sum) : sum;
            }
        }
    }
    return sum;
}

/* A thread block owns a tile, and a thread one of its rows. */
template <typename real, int batch>
static __global__ void multiply_rows(const __grid_constant__ pl_diagonals d, const real *x, real *y,
                                     bool accumulate)
{
    int32_t row = blockIdx.x * TILE + threadIdx.x;
    if (row >= d.rows)
        return;
    real before = accumulate ? y[row] : 0;
    const real *values = (const real *)d.values + (int64_t)blockIdx.x * d.count * TILE;
    y[row] = before + multiply_row<batch, false, real>(d, row, values + threadIdx.x, x, nullptr);
}

/* Thread j owns entry j of each tile of running sums. On a diagonal with shift s, that gets the
 * term of row j - s or, in the next tile of sums, of row j - s + TILE. */
template <typename real>
static __device__ __forceinline__ void add_bunch(const pl_diagonals &d, int first, int end,
                                                 const real *tile, const real *inner, real *sums)
{
    real own = sums[0], next = sums[TILE];
#pragma unroll 4
    for (int k = first; k < end; k++) {
        int behind = (int)threadIdx.x - d.shift[k], row = behind & (TILE - 1);
        real value = tile[k * TILE + row], factor = inner[row];
        if (is_stored(value) && behind >= 0)
            own = fma(value, factor, own);
        if (is_stored(value) && behind < 0)
            next = fma(value, factor, next);
    }
    sums[0] = own;
    sums[TILE] = next;
}

/* Takes the first tile of a band's sums, which is complete, and moves the others up. */
template <typename real>
static __device__ __forceinline__ real advance(const pl_band &band, real *sums)
{
    real carried = 0;
    for (int i = band.end_sums - 1; i >= band.first_sums; i--) {
        real held = sums[i * TILE];
        sums[i * TILE] = carried;
        carried = held;
    }
    return carried;
}

/* A thread block owns a stretch of tiles, and a thread one row of each. */
template <typename real, int batch>
static __global__ void __launch_bounds__(TILE)
    multiply_tiles(const __grid_constant__ pl_diagonals d, const real *x, real *y, bool accumulate)
{
    extern __shared__ double shared[];
    real *tile = (real *)shared, *inner = tile + d.count * TILE, *sums = inner + TILE + threadIdx.x;
    for (int i = 0; i < d.bands[d.band_count - 1].end_sums; i++)
        sums[i * TILE] = 0;

    int32_t first = blockIdx.x * d.tiles_per_block, end = min(first + d.tiles_per_block, d.tiles);
    int32_t first_needed = max(first * TILE - d.reach, 0);
    for (int32_t t = first_needed / TILE; t < end; t++) {
        int32_t row = t * TILE + threadIdx.x, column = row + d.offset[0];
        bool writes_y = !d.band_sums && t >= first && (uint32_t)column < (uint32_t)d.cols;
        real before = writes_y && accumulate ? y[column] : 0;
        const real *values = (const real *)d.values + (int64_t)t * d.count * TILE + threadIdx.x;
        /* What the rows before the first needed leave in the sums is never written out. */
        if (row >= first_needed)
            inner[threadIdx.x] = multiply_row<batch, true>(d, row, values, x, tile + threadIdx.x);
        __syncthreads();

        for (int g = 0, bunch = 0, k = 0; g < d.band_count; g++) {
            for (; bunch < d.bands[g].end_bunch; k = d.bunches[bunch++].end)
                add_bunch(d, k, d.bunches[bunch].end, tile, inner,
                          sums + d.bunches[bunch].sums * TILE);
            real sum = advance(d.bands[g], sums);
            if (writes_y)
                y[column] = before + sum;
            if (d.band_sums && t >= first)
                ((real *)d.band_sums)[(int64_t)g * d.tiles * TILE + row] = sum;
        }
        __syncthreads();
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

/* Calls body with a zero of the precision's type, and the diagonals that a thread loads at once. */
template <typename Body>
static pl_status with_batch(pl_precision precision, const pl_diagonals &d, Body body)
{
    return pl_with_real(precision, [&](auto zero) {
        if (d.count <= 2)
            return body(zero, std::integral_constant<int, 2>());
        if (d.count <= 4)
            return body(zero, std::integral_constant<int, 4>());
        return body(zero, std::integral_constant<int, 9>());
    });
}

pl_status pl_diagonals_multiply(pl_context *context, pl_precision precision, const pl_diagonals &d,
                                const void *x, void *y, pl_update update)
{
    return with_batch(precision, d, [&](auto zero, auto batch) {
        return pl_launch(context, multiply_rows<decltype(zero), decltype(batch)::value>,
                         {d.tiles, TILE}, d, x, y, update == PL_ACCUMULATE);
    });
}

pl_status pl_diagonals_occupancy(pl_context *context, pl_precision precision, const pl_diagonals &d,
                                 int *blocks)
{
    int most = pl_gpu_of(context)->max_shared_bytes;
    *blocks = 0;
    if (d.shared_bytes > (size_t)most)
        return PL_OK;
    return with_batch(precision, d, [&](auto zero, auto batch) {
        auto kernel = multiply_tiles<decltype(zero), decltype(batch)::value>;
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
    return with_batch(precision, d, [&](auto zero, auto batch) {
        using real = decltype(zero);
        PL_GPU_TRY(pl_launch(context, multiply_tiles<real, decltype(batch)::value>, grid, d, x, y,
                             accumulate));
        return pl_launch_each(context, add_bands<real>, d.band_sums ? d.cols : 0, d, y, accumulate);
    });
}
