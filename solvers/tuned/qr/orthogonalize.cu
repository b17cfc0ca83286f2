/* One round of improving the preconditioner, as a single cooperative kernel.
 *
 * The column operations that turn the Gram matrix G = L L' into L turn P into P / L'. So the kernel
 * eliminates on G stacked over P, by tiles, and never forms an inverse. Below the diagonal of G and
 * above that of P, each column of tiles has exactly one live tile in each row. */
#include "solvers/gpu/cooperative.cuh"
#include "solvers/tuned/qr/tile.cuh"

constexpr int TILE = SMALL_TILE;
using update_tile = product_tile<TILE, false, false>;

/* Threads form a square, and deal a tile's rows and columns among themselves in turn. */
constexpr int THREAD_SIDE = 16;
constexpr int OWN = TILE / THREAD_SIDE;

/* A large matrix is updated once for several columns of tiles, to save traffic to memory. */
constexpr int LARGE_MATRIX_TILES = 20;
constexpr int GROUPED_COLUMNS = 4;

struct round_of {
    pl_preconditioner_state state;
    bool first;
    double shift;
    int stages;

    __host__ __device__ int tiles() const
    {
        return (state.n + TILE - 1) / TILE;
    }
};

static __device__ void start_from_identity(const pl_preconditioner_state &state)
{
    int warps = gridDim.x * (TILE_THREADS / PL_WARP);
    for (int col = (int)(pl_thread_index() / PL_WARP); col < state.n; col += warps)
        for (int row = lane_index(); row < state.n; row += PL_WARP)
            state.p[row + col * state.stride] = row == col;
    if (blockIdx.x != 0)
        return;
    bool extreme = false;
    for (int j = threadIdx.x; j < state.n; j += TILE_THREADS) {
        double weight = state.weight[j] = state.gram[j + j * state.stride];
        extreme |= pl_is_extreme_weight(weight);
    }
    if (__syncthreads_or(extreme) && threadIdx.x == 0)
        pl_report_failure(state.findings, PL_NOT_FINITE);
}

/* Correct to rounding for normal numbers, and free of the branches of a division. */
static __device__ __forceinline__ double reciprocal(double value)
{
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(value));
    double error = fma(-value, guess, 1.0);
    guess = fma(guess, fma(error, error, error), guess);
    return fma(guess, fma(-value, guess, 1.0), guess);
}

struct shared_column {
    double diagonal[TILE], live[TILE], inverse_pivot;
};

/* A diagonal tile of G, stacked over a live tile of the same columns. Each block factorises the
 * diagonal tile for itself, which takes no longer than waiting for another block to do it. */
struct stacked_tiles {
    double diagonal[OWN][OWN], live[OWN][OWN];
    double inverse_pivot[OWN];

    static __device__ int row(int a)
    {
        return threadIdx.x % THREAD_SIDE + a * THREAD_SIDE;
    }

    static __device__ int col(int b)
    {
        return threadIdx.x / THREAD_SIDE + b * THREAD_SIDE;
    }

    __device__ __forceinline__ void load(const round_of &round, const double *tile, int height,
                                         int corner, int width)
    {
        int64_t stride = round.state.stride;
        const double *gram = round.state.gram + corner + corner * stride;
#pragma unroll
        for (int b = 0; b < OWN; b++) {
#pragma unroll
            for (int a = 0; a < OWN; a++) {
                int64_t at = row(a) + col(b) * stride;
                live[a][b] = row(a) < height && col(b) < width ? tile[at] : 0;
                diagonal[a][b] = a >= b && row(a) < width && row(a) >= col(b) ? gram[at] : 0;
            }
            if (row(b) == col(b) && col(b) < width)
                diagonal[b][b] +=
                    round.shift * (round.first ? round.state.weight[corner + col(b)] : 1);
            inverse_pivot[b] = 1;
        }
    }

    /* Hands a column, which is in group b of each thread's, to the whole block. Every thread takes
     * the reciprocal, since without a branch its latency hides behind the work before it. */
    __device__ __forceinline__ void publish(int b, int column, shared_column &to)
    {
        double inverse = reciprocal(diagonal[b][b]);
        if (col(b) != column)
            return;
#pragma unroll
        for (int a = 0; a < OWN; a++) {
            if (a >= b)
                to.diagonal[row(a)] = diagonal[a][b];
            to.live[row(a)] = live[a][b];
        }
        if (row(b) == column)
            to.inverse_pivot = inverse;
    }

    /* Subtracts multiples of that column from the later ones. */
    __device__ __forceinline__ void eliminate(int b, int column, const shared_column &from)
    {
        if (col(b) == column)
            inverse_pivot[b] = from.inverse_pivot;
#pragma unroll
        for (int later = b; later < OWN; later++) {
            double multiple = from.diagonal[col(later)] * from.inverse_pivot;
            if (later == b && col(b) <= column)
                multiple = 0;
#pragma unroll
            for (int a = 0; a < OWN; a++) {
                if (a >= later)
                    diagonal[a][later] -= from.diagonal[row(a)] * multiple;
                live[a][later] -= from.live[row(a)] * multiple;
            }
        }
    }

    __device__ __forceinline__ void factorize(int width)
    {
        __shared__ shared_column columns[2];
#pragma unroll
        for (int b = 0; b < OWN; b++) {
            int column = b * THREAD_SIDE;
            if (column < width)
                publish(b, column, columns[0]);
            for (; column < min(width, (b + 1) * THREAD_SIDE); column++) {
                __syncthreads();
                eliminate(b, column, columns[column % 2]);
                publish(b, column + 1, columns[(column + 1) % 2]);
            }
        }
        __syncthreads(); /* before the next tile's first column is published */
    }
};

/* Finishes the live tile in row i and column k. Returns this thread's share of P's squared norm. */
static __device__ double finish_tile(const round_of &round, int i, int k, bool &broken)
{
    const pl_preconditioner_state &state = round.state;
    int height = min(TILE, state.n - i * TILE), width = min(TILE, state.n - k * TILE);
    double *tile = (i > k ? state.gram : state.p) + i * TILE + k * TILE * state.stride;
    stacked_tiles own;
    own.load(round, tile, height, k * TILE, width);
    own.factorize(width);

    double squares = 0;
    double scale[OWN];
#pragma unroll
    for (int b = 0; b < OWN; b++) {
        broken |= !(own.inverse_pivot[b] > 0);
        scale[b] = sqrt(own.inverse_pivot[b]);
    }
#pragma unroll
    for (int a = 0; a < OWN; a++) {
        double weight = i <= k && own.row(a) < height ? state.weight[i * TILE + own.row(a)] : 0;
#pragma unroll
        for (int b = 0; b < OWN; b++) {
            double value = own.live[a][b] * scale[b];
            squares += weight * value * value;
            if (own.row(a) < height && own.col(b) < width)
                tile[own.row(a) + own.col(b) * state.stride] = value;
        }
    }
    return squares;
}

/* Applies the finished columns of tiles, `from` to k, to those after k and before `end`. */
static __device__ void update_tiles(const round_of &round, int from, int k, int end)
{
    const pl_preconditioner_state &state = round.state;
    int next = blockIdx.x;
    for (int j = k + 1; j < end; j++) {
        int count = k + 1 + round.tiles() - j;
        for (; next < count; next += gridDim.x) {
            bool in_gram = next > k;
            int i = in_gram ? j + next - (k + 1) : next;
            pl_matrix_product product = {};
            product.out = in_gram ? state.gram : state.p;
            product.left = {product.out, state.n, state.n, state.stride, PL_F64, nullptr};
            product.right = {state.gram, state.n, state.n, state.stride, PL_F64, nullptr};
            product.lower = in_gram;
            product.update = -1;
            product.stride = state.stride;
            update_tile tile = {product, i * TILE, j * TILE};
            tile.add({from * TILE, (k + 1) * TILE, STEP_DEPTH}, round.stages);
            tile.store(product.out);
            __syncthreads();
        }
        next -= count;
    }
}

static __device__ void report(const pl_preconditioner_state &state, double squares, bool broken)
{
    squares = pl_block_sum(squares);
    if (threadIdx.x == 0)
        state.block_sums[blockIdx.x] = squares;
    pl_sync_grid();
    if (blockIdx.x != 0)
        return;
    squares = 0;
    for (int block = threadIdx.x; block < gridDim.x; block += TILE_THREADS)
        squares += state.block_sums[block];
    squares = pl_block_sum(squares);
    /* This block has seen every pivot. */
    broken = __syncthreads_or(broken) || !isfinite(squares);
    if (threadIdx.x != 0)
        return;
    state.findings->outcome.residual = sqrt(squares);
    if (broken)
        pl_report_failure(state.findings, PL_BREAKDOWN);
}

static __global__ void __launch_bounds__(TILE_THREADS, resident_tiles(TILE))
    orthogonalize(const __grid_constant__ round_of round)
{
    if (round.first) {
        start_from_identity(round.state);
        pl_sync_grid();
    }
    int tiles = round.tiles();
    int group = tiles > LARGE_MATRIX_TILES ? GROUPED_COLUMNS : 1;
    double squares = 0;
    bool broken = false;
    for (int k = 0; k < tiles; k++) {
        for (int i = blockIdx.x; i < tiles; i += gridDim.x)
            squares += finish_tile(round, i, k, broken);
        if (k + 1 == tiles)
            break;
        pl_sync_grid();
        int group_start = k - k % group;
        bool ends_group = k + 1 == group_start + group;
        update_tiles(round, ends_group ? group_start : k, k,
                     ends_group ? tiles : min(tiles, group_start + group));
        pl_sync_grid();
    }
    report(round.state, squares, broken);
}

pl_status pl_orthogonalize_prepare(pl_context *context, pl_preconditioner_state *state)
{
    int64_t tiles = pl_ceil_div(state->n, TILE);
    size_t bytes = update_tile::stages_on(*pl_gpu_of(context)) * update_tile::STAGE_BYTES;
    PL_GPU_TRY(pl_allow_shared(context, orthogonalize, bytes));
    return pl_cooperative_blocks(context, orthogonalize,
                                 {tiles * (tiles + 1) / 2, TILE_THREADS, bytes},
                                 &state->factor_blocks);
}

pl_status pl_orthogonalize(pl_context *context, const pl_preconditioner_state *state, bool first,
                           double shift)
{
    int stages = update_tile::stages_on(*pl_gpu_of(context));
    return pl_launch_cooperative(
        context, orthogonalize,
        {state->factor_blocks, TILE_THREADS, stages * update_tile::STAGE_BYTES},
        round_of{*state, first, shift, stages});
}
