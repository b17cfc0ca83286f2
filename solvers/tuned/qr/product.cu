/* Matrix products whose sums may be split between blocks, and are still added in a fixed order. */
#include "solvers/tuned/qr/tile.cuh"

#include <cmath>

constexpr int64_t MOST_PARTIAL_SUMS = 1 << 25;

/* How a product is cut up. */
struct division {
    bool large;
    int64_t tiles;
    int parts; /* of each sum */
    double microseconds;
};

static __host__ __device__ int64_t rows_of(const pl_matrix_product &product)
{
    return product.transposed ? product.left.cols : product.left.rows;
}

/* A block owns one part of one tile. Neighbouring blocks read neighbouring rows of a tall operand
 * at the same time: the parts are interleaved, and tiles run across before they run down. */
template <int SIDE, bool transposed>
static __global__ void __launch_bounds__(TILE_THREADS, resident_tiles(SIDE))
    multiply(const __grid_constant__ pl_matrix_product product, int parts, int stages)
{
    unsigned tiles = gridDim.x / parts, part = blockIdx.x / tiles, index = blockIdx.x % tiles;
    unsigned across = (unsigned)((product.right.cols + SIDE - 1) / SIDE);
    int64_t i = index / across, j = across - 1 - index % across;
    if (product.lower) {
        pl_index_pair place = pl_pair_at((int32_t)index);
        i = place.row;
        j = place.column;
    }
    int64_t end = product.right.rows;
    if (product.upper_right)
        end = min(end, (j + 1) * SIDE);

    product_tile<SIDE, transposed, true> tile = {product, i * SIDE, j * SIDE};
    tile.add({(int64_t)part * STEP_DEPTH, end, (int64_t)parts * STEP_DEPTH}, stages);
    tile.store(product.out + part * product.stride * product.right.cols);
}

/* A lane owns a row. `sharers` warps share a column, and each adds every so many of its parts. */
static __global__ void add_parts(pl_matrix_product product, const double *partial, int parts,
                                 int sharers)
{
    constexpr int WARPS = PL_BLOCK / PL_WARP;
    __shared__ double sums[WARPS][PL_WARP];
    int64_t rows = rows_of(product), cols = product.right.cols;
    unsigned strips = (unsigned)((rows + PL_WARP - 1) / PL_WARP);
    int warp = threadIdx.x / PL_WARP, lane = lane_index();
    int64_t row = (int64_t)(blockIdx.x % strips) * PL_WARP + lane;
    int64_t col = ((int64_t)(blockIdx.x / strips) * WARPS + warp) / sharers;
    bool wanted = row < rows && col < cols && (!product.lower || row >= col);

    double sum = 0;
#pragma unroll 8
    for (int part = warp % sharers; part < (wanted ? parts : 0); part += sharers)
        sum += partial[(part * cols + col) * rows + row];
    sums[warp][lane] = sum;
    __syncthreads();
    if (!wanted || warp % sharers != 0)
        return;
    for (int other = 1; other < sharers; other++)
        sum += sums[warp + other][lane];
    double &out = product.out[row + col * product.stride];
    out = product.update != 0 ? out + product.update * sum : sum;
}

/* Tries a few numbers of parts, each of which just fills some number of waves of blocks. The times
 * are an H100's, but only their proportions matter. */
template <int SIDE>
static division divide_with(const pl_gpu &gpu, const pl_matrix_product &product, int64_t capacity)
{
    constexpr bool large = SIDE == LARGE_TILE;
    constexpr double STEP_TIME = large ? 1.6 : 0.95, TILE_TIME = large ? 5 : 2;
    constexpr double ADDING_TIME = 7, PARTIAL_SUM_TIME = 5e-6;
    constexpr int MOST_WAVES = 12;

    int64_t down = pl_ceil_div(rows_of(product), SIDE);
    int64_t across = pl_ceil_div(product.right.cols, SIDE);
    int64_t tiles = product.lower ? down * (down + 1) / 2 : down * across;
    int64_t steps = pl_ceil_div(product.right.rows, STEP_DEPTH);
    int64_t elements = rows_of(product) * product.right.cols;
    int64_t slots = (int64_t)gpu.processors * resident_tiles(SIDE);
    division best = {large, tiles, 1, INFINITY};
    for (int waves = 0; waves <= MOST_WAVES; waves++) {
        int64_t parts = std::min({waves * slots / tiles, steps, capacity / elements});
        parts = std::max<int64_t>(parts, 1);
        double time = (double)pl_ceil_div(tiles * parts, slots) *
                      ((double)pl_ceil_div(steps, parts) * STEP_TIME + TILE_TIME);
        if (parts > 1)
            time += ADDING_TIME + (double)(parts * elements) * PARTIAL_SUM_TIME;
        if (time < best.microseconds)
            best = {large, tiles, (int)parts, time};
    }
    return best;
}

static bool has_room_for_large_tiles(const pl_gpu &gpu)
{
    return product_tile<LARGE_TILE, true, true>::stages_on(gpu) >= FEWEST_STAGES;
}

static division divide(const pl_gpu &gpu, const pl_matrix_product &product, int64_t capacity)
{
    division small = divide_with<SMALL_TILE>(gpu, product, capacity);
    division large = divide_with<LARGE_TILE>(gpu, product, capacity);
    return has_room_for_large_tiles(gpu) && large.microseconds < small.microseconds ? large : small;
}

template <int SIDE, bool transposed>
static pl_status allow_stages(pl_context *context)
{
    using tile = product_tile<SIDE, transposed, true>;
    return pl_allow_shared(context, multiply<SIDE, transposed>,
                           tile::stages_on(*pl_gpu_of(context)) * tile::STAGE_BYTES);
}

pl_status pl_products_prepare(pl_context *context)
{
    PL_GPU_TRY((allow_stages<SMALL_TILE, true>(context)));
    PL_GPU_TRY((allow_stages<SMALL_TILE, false>(context)));
    PL_GPU_TRY((allow_stages<LARGE_TILE, true>(context)));
    return allow_stages<LARGE_TILE, false>(context);
}

int64_t pl_partial_sums_wanted(pl_context *context, const pl_matrix_product *product)
{
    int parts = divide(*pl_gpu_of(context), *product, MOST_PARTIAL_SUMS).parts;
    return parts > 1 ? parts * rows_of(*product) * product->right.cols : 0;
}

template <int SIDE, bool transposed>
static pl_status launch_tiles(pl_context *context, const pl_matrix_product &product, division cut)
{
    using tile = product_tile<SIDE, transposed, true>;
    int stages = tile::stages_on(*pl_gpu_of(context));
    return pl_launch(context, multiply<SIDE, transposed>,
                     {cut.tiles * cut.parts, TILE_THREADS, stages * tile::STAGE_BYTES}, product,
                     cut.parts, stages);
}

template <int SIDE>
static pl_status launch(pl_context *context, const pl_matrix_product &product, division cut)
{
    return product.transposed ? launch_tiles<SIDE, true>(context, product, cut)
                              : launch_tiles<SIDE, false>(context, product, cut);
}

pl_status pl_multiply_matrices(pl_context *context, const pl_matrix_product *product,
                               pl_partial_sums partial)
{
    division cut = divide(*pl_gpu_of(context), *product, partial.capacity);
    pl_matrix_product first = *product;
    if (cut.parts > 1) {
        first.out = partial.values;
        first.stride = rows_of(first);
        first.update = 0;
    }
    PL_GPU_TRY(cut.large ? launch<LARGE_TILE>(context, first, cut)
                         : launch<SMALL_TILE>(context, first, cut));
    if (cut.parts == 1)
        return PL_OK;

    constexpr int WARPS = PL_BLOCK / PL_WARP, MANY_PARTS = 16;
    int sharers = cut.parts > MANY_PARTS ? WARPS : 1;
    int64_t blocks =
        pl_ceil_div(rows_of(first), PL_WARP) * pl_ceil_div(first.right.cols * sharers, WARPS);
    return pl_launch(context, add_parts, {blocks, PL_BLOCK}, *product, partial.values, cut.parts,
                     sharers);
}
