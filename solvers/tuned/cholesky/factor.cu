/* The Cholesky factorisation, left-looking, as one launch.
 *
 * A thread block owns a tile of the lower triangle and each of its warps a strip of 16 rows, which
 * stays in registers from the first load to the last store. The block subtracts the products of the
 * tiles to its left as they appear, then divides by the diagonal tile, or factorises if it is one.
 * Results are published 16 columns at a time, so dependent tiles run only a step behind. */
#include "solvers/tuned/cholesky/dataflow.cuh"
#include "solvers/tuned/cholesky/pivot.cuh"

/* Tickets go row by row through swaths of this many tile columns, so that the blocks running
 * together share the strips that they read. */
constexpr int SWATH = 2;

typedef square strip_registers[TILE_STRIPS];

/* Two buffers of one square for each warp, so that a step needs one barrier. */
typedef stored_square stages[2][TILE_STRIPS];

struct task {
    int tile_row, tile_column;
    int slot;    /* the warp's strip within the tile */
    int strip;   /* the same within the matrix, but never past its end */
    bool inside; /* false if that clamped it: the warp only helps to load */
    int first;   /* the tile's first column, in squares */

    __device__ bool diagonal() const
    {
        return tile_row == tile_column;
    }

    /* The next diagonal tile waits for this one. */
    __device__ bool critical() const
    {
        return tile_row - tile_column <= 1;
    }
};

static __device__ task task_for(const pl_factor &factor, int ticket)
{
    int tiles = (factor.strips + TILE_STRIPS - 1) / TILE_STRIPS;
    int start = 0, row = 0;
    for (;; start += SWATH) {
        int width = min(SWATH, tiles - start);
        int size = (tiles - start) * width - width * (width - 1) / 2;
        if (ticket < size)
            break;
        ticket -= size;
    }
    for (; row < SWATH && ticket > row; row++)
        ticket -= row + 1;

    task t;
    t.tile_row = start + row + ticket / SWATH;
    t.tile_column = start + ticket % SWATH;
    t.first = t.tile_column * TILE_STRIPS;
    /* Warps w and w + 4 share an FP64 unit. With adjacent strips, one that factorises a square
     * has a partner that is done, or nearly. */
    int warp = warp_index();
    t.slot = warp % (TILE_STRIPS / 2) * 2 + warp / (TILE_STRIPS / 2);
    t.strip = min(t.tile_row * TILE_STRIPS + t.slot, factor.strips - 1);
    t.inside = t.tile_row * TILE_STRIPS + t.slot < factor.strips;
    return t;
}

/* The fence orders this before the results that the last tile waits for. */
static __device__ __noinline__ void note_failure(unsigned *failure, unsigned what)
{
    atomicMin(failure, what);
    __threadfence();
}

/* The power of two that brings a diagonal entry into [1, 4) when applied from both sides. */
static __device__ double scale_for(double diagonal)
{
    constexpr int BIAS = 1023, MANTISSA_HIGH_BITS = 20;
    int exponent = diagonal > 0 && isfinite(diagonal) ? ilogb(diagonal) : 0;
    return __hiloint2double((BIAS - (exponent >> 1)) << MANTISSA_HIGH_BITS, 0);
}

/* Loads and scales the tile. Past its last row, the matrix continues as the identity. */
template <typename real>
static __device__ __forceinline__ void load_tile(const pl_factor &factor, const task &t,
                                                 const real *a, int64_t lda, strip_registers &own)
{
    __shared__ double scales[2 * TILE_SIDE]; /* of the tile's columns, then of its rows */
    static_assert(TILE_THREADS == 2 * TILE_SIDE);
    bool of_row = threadIdx.x >= TILE_SIDE;
    int scaled = (of_row ? t.tile_row : t.tile_column) * TILE_SIDE + threadIdx.x % TILE_SIDE;
    real diagonal = scaled < factor.n ? a[scaled * (lda + 1)] : real(1);

    const int top = t.strip * SQUARE_SIDE;
    const int width = !t.inside ? 0 : t.diagonal() ? t.slot + 1 : TILE_STRIPS;
#pragma unroll
    for (int q = 0; q < TILE_STRIPS; q++) {
        own[q] = {};
        if (q < width)
            for_each_entry(own[q], [&](double &entry, int i, int j) {
                int row = top + i, column = (t.first + q) * SQUARE_SIDE + j;
                real value = row == column;
                if (row < factor.n && row >= column)
                    value = a[row + column * lda];
                entry = value;
            });
    }

    double scale = scales[threadIdx.x] = scale_for(diagonal);
    if (t.diagonal() && of_row && scaled < factor.n)
        factor.scale[scaled] = scale;
    __syncthreads();
    bool finite = true;
#pragma unroll
    for (int q = 0; q < TILE_STRIPS; q++)
        if (q < width)
            for_each_entry(own[q], [&](double &entry, int i, int j) {
                finite &= isfinite(entry);
                entry *= scales[TILE_SIDE + t.slot * SQUARE_SIDE + i];
                entry *= scales[q * SQUARE_SIDE + j];
            });
    if (!finite)
        note_failure(factor.failure, PL_FACTOR_NOT_FINITE);
    __syncwarp();
}

/* Subtracts all columns to the tile's left. Each warp loads a square of its own strip, and for
 * everyone a square of the strips that mirror the tile's columns. */
template <bool diagonal>
static __device__ __forceinline__ void subtract_left(const pl_factor &factor, const task &t,
                                                     strip_registers &own, stages &stage)
{
    if (t.first == 0)
        return;
    const stored_square *rows = square_at(factor, t.strip, 0);
    const stored_square *columns = square_at(factor, diagonal ? t.strip : t.first + t.slot, 0);
    const int urgent_from = t.critical() ? t.first - TILE_STRIPS : t.first;
    const int width = !diagonal ? TILE_STRIPS : t.inside ? t.slot + 1 : 0;
    square next_row = fetch(rows), next_column = fetch(columns);
#pragma unroll 1
    for (int k = 0; k < t.first; k++) {
        await(next_row, rows + k, next_column, columns + k, k < urgent_from);
        store(stage[k % 2][t.slot], next_column);
        square row = next_row;
        int next = min(k + 1, t.first - 1);
        next_row = fetch(rows + next);
        next_column = fetch(columns + next);
        __syncthreads();
#pragma unroll
        for (int q = 0; q < TILE_STRIPS; q++)
            if (q < width)
                own[q] = subtract_product(own[q], row, load(stage[k % 2][q]));
    }
}

/* Subtracts a finished square from the `count` after it, and moves those up by one register. The
 * next square is then always the first, so that the loops over steps need no unrolling. */
static __device__ __forceinline__ void eliminate(strip_registers &own, square finished,
                                                 const stored_square *panel, int count)
{
#pragma unroll
    for (int q = 0; q < TILE_STRIPS - 1; q++) {
        if (q >= count)
            break;
        own[q] = subtract_product(own[q + 1], finished, load(panel[q]));
    }
}

static __device__ __forceinline__ void divide_tile(const pl_factor &factor, const task &t,
                                                   strip_registers &own, stages &stage)
{
    /* A warp brings its strip of the diagonal tile, and stays on that strip's last square. */
    auto panel_at = [&](int step) {
        return square_at(factor, t.first + t.slot, t.first + min(step, t.slot));
    };
    square next_panel = fetch(panel_at(0));
    slab next_inverses = fetch(inverses_at(factor, t.first));
#pragma unroll 1
    for (int step = 0; step < TILE_STRIPS; step++) {
        await(next_panel, panel_at(step), next_inverses, inverses_at(factor, t.first + step),
              !t.critical());
        stored_square *panel = stage[step % 2];
        store(panel[t.slot], next_panel);
        slab inverses = next_inverses;
        __syncthreads();
        square finished = divide_lower(own[0], load(panel[step]), inverses);
        if (t.inside)
            publish(square_at(factor, t.strip, t.first + step), finished);
        int next = min(step + 1, TILE_STRIPS - 1);
        next_panel = fetch(panel_at(next));
        next_inverses = fetch(inverses_at(factor, t.first + next));
        eliminate(own, finished, panel + step + 1, TILE_STRIPS - 1 - step);
    }
}

static __device__ __forceinline__ void factor_tile(const pl_factor &factor, const task &t,
                                                   strip_registers &own, stages &stage)
{
    __shared__ stored_slab inverses;
    const int steps = min(TILE_STRIPS, factor.strips - t.first);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        stored_square *panel = stage[step % 2];
        stored_square *result = square_at(factor, t.strip, t.first + step);
        factored_square pivot;
        if (t.slot == step) {
            pivot = factor_square(own[0]);
            store(panel[step], pivot.lower);
            store(inverses, pivot.inverses);
        }
        __syncthreads();
        if (t.slot == step) {
            if (pivot.bad_pivot != 0)
                note_failure(factor.failure, t.strip * SQUARE_SIDE + pivot.bad_pivot);
            publish(result, pivot.lower);
            publish(inverses_at(factor, t.strip), pivot.inverses);
        }
        const bool below = t.inside && t.slot > step;
        square finished;
        if (below) {
            finished = divide_lower(own[0], load(panel[step]), load(inverses));
            store(panel[t.slot], finished);
            publish(result, finished);
        }
        __syncthreads();
        if (below)
            eliminate(own, finished, panel + step + 1, t.slot - step);
    }
}

/* Called by the last tile, which depends on every other. */
static __device__ void report_outcome(const pl_factor &factor, pl_report *report)
{
    if (gridDim.x > 1)
        __threadfence();
    unsigned failure = *(volatile unsigned *)factor.failure;
    if (failure == PL_FACTOR_NOT_FINITE)
        pl_report_failure(report, PL_NOT_FINITE);
    else if (failure != PL_FACTOR_SOUND)
        pl_report_failure(report, PL_NOT_POSITIVE_DEFINITE, failure);
}

template <typename real>
static __global__ void __launch_bounds__(TILE_THREADS, 1)
    factorize(pl_factor factor, const real *a, int64_t lda, pl_report *report)
{
    __shared__ stages stage;
    if (gridDim.x == 1 && threadIdx.x == 0)
        *factor.failure = PL_FACTOR_SOUND;
    const task t = task_for(factor, take_ticket(factor.factor_ticket));
    strip_registers own;
    load_tile(factor, t, a, lda, own);
    if (!t.diagonal()) {
        subtract_left<false>(factor, t, own, stage);
        divide_tile(factor, t, own, stage);
        return;
    }
    subtract_left<true>(factor, t, own, stage);
    factor_tile(factor, t, own, stage);
    if (report && threadIdx.x == 0 && t.first + TILE_STRIPS >= factor.strips)
        report_outcome(factor, report);
}

void pl_factor_lay_out(pl_factor *factor, int n, int64_t max_rhs, pl_layout *layout)
{
    constexpr int MAX_RHS_GROUPS = 32; /* bounds the workspace; more take several launches */
    factor->n = n;
    factor->strips = (int)pl_ceil_div(n, SQUARE_SIDE);
    int64_t groups = pl_ceil_div(max_rhs, BLOCK_SIDE);
    factor->rhs_groups = groups < MAX_RHS_GROUPS ? (int)groups : MAX_RHS_GROUPS;
    factor->scale = pl_take<double>(layout, n);
    factor->failure = pl_take<unsigned>(layout, 1);
    factor->factor_ticket = pl_take<unsigned>(layout, 1);
    factor->inverses = (double *)pl_take<stored_slab>(layout, factor->strips);
    factor->squares = (double *)pl_take<stored_square>(layout, square_index(factor->strips, 0));
    factor->solve_ticket = pl_take<unsigned>(layout, 1);
    factor->exchange =
        (double *)pl_take<stored_band>(layout, 2L * factor->rhs_groups * factor->strips);
}

pl_status pl_factor_compute(pl_context *context, const pl_factor *factor, pl_precision precision,
                            const void *a, int64_t lda, pl_report *report)
{
    int64_t tasks = square_index(tile_count(*factor), 0);
    if (tasks > 1)
        PL_GPU_TRY(mark_pending(context, factor->failure, factor->solve_ticket));
    return pl_with_real(precision, [&](auto zero) {
        return pl_launch(context, factorize<decltype(zero)>, {tasks, TILE_THREADS}, *factor, a, lda,
                         report);
    });
}
