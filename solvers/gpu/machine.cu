/* The GPU as a machine for the block solvers: each step is a kernel. */
#include "solvers/blocks/engine.h"

#include "solvers/gpu/kernel.cuh"
#include "solvers/gpu/pcg.h"
#include "solvers/gpu/sort.h"
#include "solvers/tuned/cholesky/cholesky.h"

#include <stdlib.h>

static_assert(PL_FACTOR_SOUND == PL_NO_FAULT, "steps read the dense factor's word as a fault");

/* A thread owns one index. */
template <typename Step>
static __global__ void __launch_bounds__(PL_BLOCK)
    run_each(int64_t count, const __grid_constant__ typename Step::arguments job)
{
    int64_t index = pl_thread_index();
    if (index < count)
        Step::run(&job, index);
}

/* Small blocks spread a short step over more processors. */
template <typename Step>
static pl_status each(pl_context *context, int64_t count, const typename Step::arguments *job)
{
    constexpr int THREADS = 64;
    return pl_launch(context, run_each<Step>, {pl_ceil_div(count, THREADS), THREADS}, count, *job);
}

/* A group of `lanes` lanes owns one tile of one list, and deals its terms out in turn. */
template <typename Step>
static __device__ void sum_short_list(const typename Step::arguments *job, const pl_lists &lists,
                                      int64_t thread, int tiles, int lanes)
{
    int lane = (int)(thread % lanes);
    int tile = (int)(thread / lanes % tiles);
    int64_t list = thread / lanes / tiles;
    bool active = list < lists.count && lists.start[list + 1] - lists.start[list] <= PL_LONG_LIST &&
                  tile < Step::tiles(job, list);
    double sum[Step::width] = {};
    if (active)
        Step::add(job, list, tile, {lists.start[list] + lane, lists.start[list + 1], lanes}, sum);
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
        for (int i = 0; i < Step::width; i++)
            sum[i] += __shfl_xor_sync(PL_ALL_LANES, sum[i], distance);
    }
    if (active && lane == 0)
        Step::store(job, list, tile, sum);
}

/* The whole block owns one tile of one list. */
template <typename Step>
static __device__ void sum_long_list(const typename Step::arguments *job, const pl_lists &lists,
                                     int64_t list, int tile)
{
    if (tile >= Step::tiles(job, list))
        return;
    double sum[Step::width] = {};
    Step::add(job, list, tile,
              {lists.start[list] + (int64_t)threadIdx.x, lists.start[list + 1], PL_BLOCK}, sum);
#pragma unroll
    for (int i = 0; i < Step::width; i++)
        sum[i] = pl_block_sum(sum[i]);
    if (threadIdx.x == 0)
        Step::store(job, list, tile, sum);
}

/* The long lists take the first blocks, so that the short ones fill the time that they need. */
template <typename Step>
static __global__ void __launch_bounds__(PL_BLOCK)
    run_sums(pl_lists lists, int tiles, int lanes,
             const __grid_constant__ typename Step::arguments job)
{
    int64_t long_blocks = lists.long_count * tiles;
    if (blockIdx.x < long_blocks)
        sum_long_list<Step>(&job, lists, lists.long_lists[blockIdx.x / tiles], blockIdx.x % tiles);
    else
        sum_short_list<Step>(&job, lists, pl_thread_index() - long_blocks * PL_BLOCK, tiles, lanes);
}

/* A lane gets a few terms of a typical list. A job too small to fill the card gets more lanes, as
 * its longest list then sets its time. The choice depends on the lists alone, as the bits do. */
static int lanes_for(const pl_lists *lists, int tiles)
{
    constexpr int64_t TERMS_PER_LANE = 4;
    constexpr int64_t RESIDENT_THREADS = 1 << 16;
    int lanes = 1;
    while (lanes < PL_WARP && (lists->count * lanes * TERMS_PER_LANE < lists->terms ||
                               (lists->count * lanes * tiles < RESIDENT_THREADS &&
                                lists->count * lanes < 2 * lists->terms)))
        lanes *= 2;
    return lanes;
}

template <typename Step>
static pl_status sums(pl_context *context, const pl_lists *lists, int tiles,
                      const typename Step::arguments *job)
{
    int lanes = lanes_for(lists, tiles);
    int64_t blocks =
        lists->long_count * tiles + pl_ceil_div(lists->count * tiles * lanes, PL_BLOCK);
    return pl_launch(context, run_sums<Step>, {blocks, PL_BLOCK}, *lists, tiles, lanes, *job);
}

#define DEFINE_EACH(step, type)                                                                    \
    struct step##_step {                                                                           \
        using arguments = type;                                                                    \
        static __device__ void run(const type *job, int64_t index)                                 \
        {                                                                                          \
            pl_step_##step(job, index);                                                            \
        }                                                                                          \
    };

#define DEFINE_SUM(step, type, numbers)                                                            \
    struct step##_step {                                                                           \
        using arguments = type;                                                                    \
        static constexpr int width = numbers;                                                      \
        static __device__ int tiles(const type *job, int64_t list)                                 \
        {                                                                                          \
            return pl_tiles_##step(job, list);                                                     \
        }                                                                                          \
        static __device__ __forceinline__ void add(const type *job, int64_t list, int tile,        \
                                                   pl_term_run run, double *sum)                   \
        {                                                                                          \
            pl_add_##step(job, list, tile, run, sum);                                              \
        }                                                                                          \
        static __device__ __forceinline__ void store(const type *job, int64_t list, int tile,      \
                                                     const double *sum)                            \
        {                                                                                          \
            pl_store_##step(job, list, tile, sum);                                                 \
        }                                                                                          \
    };

PL_EACH_STEPS(DEFINE_EACH)
PL_SUM_STEPS(DEFINE_SUM)

static pl_status fill(pl_context *context, void *to, int byte, size_t bytes)
{
    PL_CUDA_TRY(context, cudaMemsetAsync(to, byte, bytes, pl_stream(context)));
    return PL_OK;
}

static pl_status read_back(pl_context *context, void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        PL_CUDA_TRY(context,
                    cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, pl_stream(context)));
    PL_CUDA_TRY(context, cudaStreamSynchronize(pl_stream(context)));
    return PL_OK;
}

static void *sort_scratch(pl_engine *engine, int64_t count)
{
    return PL_SCRATCH(engine, char, pl_sort_scratch_bytes(count));
}

static void exclusive_sum(pl_engine *engine, int64_t count, int32_t *values)
{
    void *scratch = sort_scratch(engine, count);
    PL_ATTEMPT(engine, pl_exclusive_sum(engine->context, scratch, count, values, values));
}

static __global__ void pair_with_keys(int64_t count, const int32_t *items, const int32_t *key,
                                      int32_t *keys, int32_t *values)
{
    int64_t index = pl_thread_index();
    if (index >= count)
        return;
    values[index] = items ? items[index] : (int32_t)index;
    keys[index] = key[values[index]];
}

static void group(pl_engine *engine, const int32_t *items, int64_t count, const int32_t *key,
                  int64_t key_limit, int32_t *start, int32_t *sorted)
{
    pl_context *context = engine->context;
    int32_t *keys = PL_SCRATCH(engine, int32_t, count);
    int32_t *values = PL_SCRATCH(engine, int32_t, count);
    int32_t *sorted_keys = PL_SCRATCH(engine, int32_t, count);
    void *scratch = sort_scratch(engine, count);
    PL_ATTEMPT(engine,
               pl_launch_each(context, pair_with_keys, count, count, items, key, keys, values));
    PL_ATTEMPT(engine, pl_sort_pairs(context, scratch, count, key_limit, keys, values, sorted_keys,
                                     sorted));
    PL_ATTEMPT(engine, pl_find_starts(context, count, key_limit, sorted_keys, start));
}

/* A cleared host struct whose arrays `lay_out` places in lasting memory. NULL after a failure. */
template <typename State, typename LayOut>
static State *create_state(pl_engine *engine, void **state, LayOut lay_out)
{
    State *created = static_cast<State *>(*state = calloc(1, sizeof(State)));
    if (!created) {
        engine->status = pl_fail(engine->context, PL_OUT_OF_MEMORY, "no room in host memory");
        return nullptr;
    }
    pl_layout measured = {};
    lay_out(created, &measured);
    pl_layout placed = {PL_LASTING(engine, char, measured.bytes), 0};
    lay_out(created, &placed);
    return engine->status == PL_OK ? created : nullptr;
}

struct recorded_map {
    pl_engine *engine;
    pl_linear_map map;
};

struct loop_state {
    pl_gpu_pcg pcg;
    recorded_map matrix, preconditioner;
};

static pl_status apply_map(void *self, const double *in, double *out)
{
    const recorded_map *recorded = static_cast<recorded_map *>(self);
    recorded->map.apply(recorded->map.self, in, out);
    return recorded->engine->status;
}

static void loop_create(pl_engine *engine, pl_loop *loop)
{
    const pl_pcg_system &system = loop->system;
    loop_state *state =
        create_state<loop_state>(engine, &loop->state, [&](loop_state *fresh, pl_layout *layout) {
            pl_gpu_pcg_lay_out(&fresh->pcg, system.size, layout);
        });
    if (!state)
        return;
    state->matrix = {engine, system.matrix};
    state->preconditioner = {engine, system.preconditioner};
    state->pcg.matrix = {apply_map, &state->matrix, {}};
    state->pcg.jacobi = {loop->jacobi.width, loop->jacobi.inverse, loop->jacobi.first_row};
    if (system.preconditioner.apply)
        state->pcg.preconditioner = {apply_map, &state->preconditioner, {}};
    loop->solution = state->pcg.solution;
    loop->progress = &state->pcg.scalars[0].progress;
}

static pl_status loop_solve(pl_context *context, pl_loop *loop, const pl_pcg_options *options,
                            const double *b)
{
    return pl_gpu_pcg_solve(context, &static_cast<loop_state *>(loop->state)->pcg, options, b);
}

static void loop_forget(pl_loop *loop)
{
    if (loop->state)
        pl_gpu_pcg_destroy(&static_cast<loop_state *>(loop->state)->pcg);
}

static void dense_create(pl_engine *engine, pl_dense_root *root)
{
    pl_factor *factor =
        create_state<pl_factor>(engine, &root->state, [&](pl_factor *fresh, pl_layout *layout) {
            pl_factor_lay_out(fresh, root->size, 1, layout);
        });
    if (factor)
        root->fault = factor->failure;
}

static pl_status dense_factor(pl_context *context, const pl_dense_root *root)
{
    return pl_factor_compute(context, static_cast<pl_factor *>(root->state), PL_F64, root->matrix,
                             root->size, nullptr);
}

static pl_status dense_solve(pl_context *context, const pl_dense_root *root, const double *b,
                             double *x)
{
    return pl_factor_solve(context, static_cast<pl_factor *>(root->state), PL_F64, 1, b, root->size,
                           x, root->size, nullptr);
}

#define EACH_ENTRY(step, type) each<step##_step>,
#define SUM_ENTRY(step, type, numbers) sums<step##_step>,

constexpr size_t CHUNK_BYTES = 16 << 20; /* cudaMalloc takes as long as a whole level's analysis */
constexpr pl_machine_costs COSTS = {8e-5, 3e-11, 2e-10, 6e-14, 2e-7, 1.5e-5, 5e-12, 8192, 1};

const pl_machine pl_gpu_machine = {CHUNK_BYTES,
                                   COSTS,
                                   fill,
                                   read_back,
                                   exclusive_sum,
                                   group,
                                   loop_create,
                                   loop_solve,
                                   loop_forget,
                                   dense_create,
                                   dense_factor,
                                   dense_solve,
                                   PL_EACH_STEPS(EACH_ENTRY) PL_SUM_STEPS(SUM_ENTRY)};
