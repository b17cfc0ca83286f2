/* Both triangular solves with a Cholesky factor, as one launch.
 *
 * Eight right-hand sides lie as the rows of bands, and x L' = b, then x L = y, is solved. A
 * thread block owns a tile of unknowns in one direction, and each warp 16 of them. It subtracts the
 * unknowns of other tiles as they appear; then the warps take turns to finish their own. The block
 * of the last tile turns round and starts the backward solve itself. */
#include "solvers/tuned/cholesky/dataflow.cuh"

#include <cuda_pipeline.h>

enum direction { FORWARD, BACKWARD };

/* The squares of a diagonal tile that are strictly below its diagonal. */
constexpr int COUPLINGS = TILE_STRIPS * (TILE_STRIPS - 1) / 2;

struct shared_memory {
    stored_square couplings[COUPLINGS];
    stored_band finished[2];
};

struct task {
    int first, count; /* the tile's strips */
    int slot, strip;  /* the warp's; it is idle if slot >= count */
    int rows;         /* right-hand sides in this group */
    stored_band *exchange[2];
};

static __device__ __forceinline__ double2 load_transposed(const double2 *block)
{
    const double *entry = (const double *)block + lane_column() * BLOCK_SIDE + lane_row();
    return {entry[0], entry[BLOCK_SIDE]};
}

template <direction way>
static __device__ __forceinline__ slab load_inverses(const stored_slab &from)
{
    if (way == FORWARD)
        return load(from);
    return {load_transposed(from.top), load_transposed(from.bottom)};
}

/* A square of L, or going backward its transpose. */
template <direction way>
static __device__ __forceinline__ square load_factor(const stored_square &from)
{
    if (way == FORWARD)
        return load(from);
    return {{load_transposed(from.left.top), load_transposed(from.right.top)},
            {load_transposed(from.left.bottom), load_transposed(from.right.bottom)}};
}

/* Starts to copy the tile's couplings. They are needed in quick succession, on the critical path.
 */
static __device__ void stage_couplings(const pl_factor &factor, const task &t,
                                       shared_memory &shared)
{
    if (t.slot < t.count) {
        const double2 *from = (const double2 *)square_at(factor, t.strip, t.first);
        double2 *to = (double2 *)&shared.couplings[square_index(t.slot - 1, 0)];
        int count = t.slot * (int)(sizeof(stored_square) / sizeof(double2));
        for (int i = lane_index(); i < count; i += PL_WARP)
            __pipeline_memcpy_async(to + i, from + i, sizeof *to);
    }
    __pipeline_commit();
}

/* Two strips of another tile's unknowns, and the squares of L that multiply them. With one at a
 * time, a warp that polls would fall behind the tile that makes them. */
template <direction way>
struct strip_pair {
    const stored_band *from[2];
    band unknowns[2];
    square coupling[2];

    /* `done` strips have been taken, from the far end. An odd last one is paired with zeros. */
    __device__ __forceinline__ strip_pair(const pl_factor &factor, const task &t, int done)
    {
        int lower = way == FORWARD ? done : (factor.strips - 1) / 2 * 2 - done;
#pragma unroll
        for (int i = 0; i < 2; i++) {
            int other = min(lower + i, factor.strips - 1);
            from[i] = t.exchange[way] + other;
            unknowns[i] = fetch(from[i], t.rows);
            coupling[i] = {};
            if (lower + i < factor.strips)
                coupling[i] = load_factor<way>(way == FORWARD ? *square_at(factor, t.strip, other)
                                                              : *square_at(factor, other, t.strip));
        }
    }
};

template <direction way>
static __device__ __forceinline__ band subtract_other_tiles(const pl_factor &factor, const task &t,
                                                            band own)
{
    const int others = way == FORWARD ? t.first : factor.strips - t.first - t.count;
    if (others == 0)
        return own;
    strip_pair<way> next(factor, t, 0);
#pragma unroll 1
    for (int done = 0; done < others; done += 2) {
        strip_pair<way> now = next;
        await(now.unknowns[0], now.from[0], now.unknowns[1], now.from[1],
              done < others - TILE_STRIPS, t.rows);
        if (done + 2 < others)
            next = strip_pair<way>(factor, t, done + 2);
        own = subtract_product(own, now.unknowns[0], now.coupling[0]);
        own = subtract_product(own, now.unknowns[1], now.coupling[1]);
    }
    return own;
}

template <direction way>
static __device__ __forceinline__ band solve_tile(const pl_factor &factor, const task &t, band own,
                                                  shared_memory &shared)
{
    const bool active = t.slot < t.count;
    square triangle;
    slab inverses;
    if (active) {
        triangle = load_factor<way>(*square_at(factor, t.strip, t.strip));
        inverses = load_inverses<way>(*inverses_at(factor, t.strip));
        own = subtract_other_tiles<way>(factor, t, own);
    }
    __pipeline_wait_prior(0);
    __syncthreads();
#pragma unroll 1
    for (int step = 0; step < t.count; step++) {
        const int turn = way == FORWARD ? step : t.count - 1 - step;
        const bool waiting = active && (way == FORWARD ? t.slot > turn : t.slot < turn);
        square coupling;
        if (waiting)
            coupling = load_factor<way>(
                shared.couplings[square_index(max(t.slot, turn) - 1, min(t.slot, turn))]);
        if (t.slot == turn) {
            own = way == FORWARD ? divide_lower(own, triangle, inverses)
                                 : divide_upper(own, triangle, inverses);
            store(shared.finished[step % 2], own);
        }
        __syncthreads();
        if (t.slot == turn)
            publish(t.exchange[way] + t.strip, own);
        if (waiting)
            own = subtract_product(own, load(shared.finished[step % 2]), coupling);
    }
    return own;
}

template <typename real>
struct right_sides {
    int count;
    const real *b;
    int64_t ldb;
    real *x;
    int64_t ldx;
};

template <typename real>
static __global__ void __launch_bounds__(TILE_THREADS, 1)
    solve(pl_factor factor, right_sides<real> sides, pl_report *report)
{
    extern __shared__ shared_memory shared[];
    const int groups = (sides.count + BLOCK_SIDE - 1) / BLOCK_SIDE;
    const int last_tile = (factor.strips - 1) / TILE_STRIPS;
    const int ticket = last_tile == 0 ? blockIdx.x : take_ticket(factor.solve_ticket);
    const int place = ticket / groups, group = ticket % groups;
    const int first_side = group * BLOCK_SIDE;

    task t;
    t.first = min(place, 2 * last_tile - place) * TILE_STRIPS;
    t.count = min(TILE_STRIPS, factor.strips - t.first);
    t.slot = warp_index();
    t.strip = t.first + t.slot;
    t.rows = min(BLOCK_SIDE, sides.count - first_side);
    t.exchange[FORWARD] = (stored_band *)factor.exchange + 2L * group * factor.strips;
    t.exchange[BACKWARD] = t.exchange[FORWARD] + factor.strips;
    stage_couplings(factor, t, *shared);

    auto for_each_unknown = [&](band &values, auto visit) {
        for_each_entry(values, [&](double &entry, int i, int j) {
            int unknown = t.strip * SQUARE_SIDE + j;
            if (i < t.rows && unknown < factor.n)
                visit(entry, first_side + i, unknown);
        });
    };
    band own = {};
    if (place <= last_tile) {
        for_each_unknown(own, [&](double &entry, int side, int unknown) {
            entry = sides.b[unknown + side * sides.ldb] * __ldg(&factor.scale[unknown]);
        });
        own = solve_tile<FORWARD>(factor, t, own, *shared);
    } else {
        const stored_band *from = t.exchange[FORWARD] + t.strip;
        own = fetch(from, t.rows);
        await(own, from, own, from, true, t.rows);
    }
    if (place < last_tile)
        return;
    own = solve_tile<BACKWARD>(factor, t, own, *shared);

    bool finite = true;
    for_each_unknown(own, [&](double &entry, int side, int unknown) {
        real value = (real)(entry * __ldg(&factor.scale[unknown]));
        sides.x[unknown + side * sides.ldx] = value;
        finite &= isfinite(value);
    });
    if (!__all_sync(PL_ALL_LANES, finite) && lane_index() == 0 && report)
        pl_report_failure(report, PL_NOT_FINITE);
}

template <typename real>
static pl_status launch(pl_context *context, const pl_factor &factor, right_sides<real> sides,
                        pl_report *report)
{
    int64_t groups = pl_ceil_div(sides.count, BLOCK_SIDE);
    int tiles = tile_count(factor);
    if (tiles > 1)
        PL_GPU_TRY(mark_pending(context, factor.solve_ticket,
                                (stored_band *)factor.exchange + 2 * groups * factor.strips));
    PL_GPU_TRY(pl_allow_shared(context, solve<real>, sizeof(shared_memory)));
    return pl_launch(context, solve<real>,
                     {(2 * tiles - 1) * groups, TILE_THREADS, sizeof(shared_memory)}, factor, sides,
                     report);
}

pl_status pl_factor_solve(pl_context *context, const pl_factor *factor, pl_precision precision,
                          int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx,
                          pl_report *report)
{
    return pl_with_real(precision, [&](auto zero) {
        using real = decltype(zero);
        const int64_t most = factor->rhs_groups * BLOCK_SIDE;
        for (int64_t done = 0; done < count; done += most) {
            right_sides<real> sides = {(int)(count - done < most ? count - done : most),
                                       (const real *)b + done * ldb, ldb, (real *)x + done * ldx,
                                       ldx};
            PL_GPU_TRY(launch(context, *factor, sides, report));
        }
        return PL_OK;
    });
}
