/* The host as a machine for the block solvers: each step is an OpenMP loop. */
#include "solvers/blocks/engine.h"
#include "solvers/cpu/dense_factor.h"
#include "solvers/cpu/groups.h"
#include "solvers/cpu/object.h"
#include "solvers/cpu/square_blocks.h"

enum {
    PARALLEL_WORK = 1 << 13, /* fewer elements or terms are done before other threads have woken */
    LISTS_AT_ONCE = 256,
    RUN_LENGTH = 1024, /* a long list is summed in runs, which keeps its rounding error small */
};

#define PRAGMA(text) _Pragma(#text)

#define DEFINE_EACH(step, arguments)                                                               \
    static pl_status each_##step(pl_context *context, int64_t count, const arguments *given)       \
    {                                                                                              \
        (void)context;                                                                             \
        const arguments own = *given; /* so that stores cannot alias it */                         \
        PRAGMA(omp parallel for firstprivate(own) if (count >= PARALLEL_WORK))                     \
        for (int64_t index = 0; index < count; index++)                                            \
            pl_step_##step(&own, index);                                                           \
        return PL_OK;                                                                              \
    }

/* Whether a quicker way has summed a whole short list. */
#define AT_ONCE_blocks pl_sum_if_square
#define AT_ONCE_gradient(job, list, tiles, run) false
#define AT_ONCE_rows(job, list, tiles, run) false

#define DEFINE_SUM(step, arguments, width)                                                         \
    PL_CPU_KERNEL static void short_##step(arguments job, const int32_t *start, int64_t first,     \
                                           int64_t end)                                            \
    {                                                                                              \
        for (int64_t list = first; list < end; list++) {                                           \
            pl_term_run run = {start[list], start[list + 1], 1};                                   \
            int tiles = run.end - run.first > PL_LONG_LIST ? 0 : pl_tiles_##step(&job, list);      \
            if (AT_ONCE_##step(&job, list, tiles, run))                                            \
                continue;                                                                          \
            for (int tile = 0; tile < tiles; tile++) {                                             \
                double sum[width] = {0};                                                           \
                pl_add_##step(&job, list, tile, run, sum);                                         \
                pl_store_##step(&job, list, tile, sum);                                            \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    PL_CPU_KERNEL static void long_##step(arguments job, const int32_t *start, int64_t list)       \
    {                                                                                              \
        double totals[MAX_TILES][width] = {{0}};                                                   \
        int tiles = pl_tiles_##step(&job, list);                                                   \
        for (int64_t first = start[list]; first < start[list + 1]; first += RUN_LENGTH) {          \
            pl_term_run run = {first, least(first + RUN_LENGTH, start[list + 1]), 1};              \
            for (int tile = 0; tile < tiles; tile++) {                                             \
                double sum[width] = {0};                                                           \
                pl_add_##step(&job, list, tile, run, sum);                                         \
                for (int i = 0; i < (width); i++)                                                  \
                    totals[tile][i] += sum[i];                                                     \
            }                                                                                      \
        }                                                                                          \
        for (int tile = 0; tile < tiles; tile++)                                                   \
            pl_store_##step(&job, list, tile, totals[tile]);                                       \
    }                                                                                              \
                                                                                                   \
    static pl_status sum_##step(pl_context *context, const pl_lists *lists, int tiles,             \
                                const arguments *job)                                              \
    {                                                                                              \
        (void)context;                                                                             \
        int64_t count = lists->count;                                                              \
        PRAGMA(omp parallel if ((lists->terms + count) * tiles >= PARALLEL_WORK))                  \
        {                                                                                          \
            PRAGMA(omp for schedule(dynamic) nowait)                                               \
            for (int64_t i = 0; i < lists->long_count; i++)                                        \
                long_##step(*job, lists->start, lists->long_lists[i]);                             \
            PRAGMA(omp for schedule(dynamic) nowait)                                               \
            for (int64_t first = 0; first < count; first += LISTS_AT_ONCE)                         \
                short_##step(*job, lists->start, first, least(first + LISTS_AT_ONCE, count));      \
        }                                                                                          \
        return PL_OK;                                                                              \
    }

enum {
    MAX_ACROSS = (PL_MAX_VARIABLE_SIZE + PL_TILE - 1) / PL_TILE,
    MAX_TILES = MAX_ACROSS * MAX_ACROSS
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

PL_EACH_STEPS(DEFINE_EACH)
PL_SUM_STEPS(DEFINE_SUM)

static pl_status fill(pl_context *context, void *to, int byte, size_t bytes)
{
    (void)context;
    memset(to, byte, bytes);
    return PL_OK;
}

static pl_status read_back(pl_context *context, void *to, const void *from, size_t bytes)
{
    (void)context;
    if (bytes > 0)
        memcpy(to, from, bytes);
    return PL_OK;
}

static void exclusive_sum(pl_engine *engine, int64_t count, int32_t *values)
{
    (void)engine;
    uint32_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        uint32_t value = values[i];
        values[i] = (int32_t)sum;
        sum += value;
    }
}

static void group(pl_engine *engine, const int32_t *items, int64_t count, const int32_t *key,
                  int64_t keys, int32_t *start, int32_t *sorted)
{
    (void)engine;
    pl_group_by_key(items, count, key, keys, start, sorted);
}

static void loop_create(pl_engine *engine, pl_loop *loop)
{
    loop->system.work = PL_LASTING(engine, double, loop->system.size *PL_PCG_WORK_VECTORS);
    loop->solution = PL_LASTING(engine, double, loop->system.size);
    loop->progress = PL_LASTING(engine, pl_pcg_progress, 1);
}

static pl_status loop_solve(pl_context *context, pl_loop *loop, const pl_pcg_options *options,
                            const double *b)
{
    (void)context;
    pl_pcg_system system = loop->system;
    if (options->preconditioner == PL_PRECONDITION_BLOCK_JACOBI)
        system.preconditioner.apply = NULL;
    pl_outcome outcome = {0};
    pl_status status = pl_host_pcg(&system, options, b, loop->solution, &outcome);
    *loop->progress = (pl_pcg_progress){
        .residual = outcome.residual, .iterations = outcome.iterations, .status = status};
    return PL_OK;
}

/* The host records nothing. */
static void loop_forget(pl_loop *loop)
{
    (void)loop;
}

static void dense_create(pl_engine *engine, pl_dense_root *root)
{
    root->fault = PL_LASTING(engine, uint32_t, 1);
}

static pl_status dense_factor(pl_context *context, const pl_dense_root *root)
{
    (void)context;
    *root->fault = pl_dense_factor(root->size, root->matrix) == 0 ? PL_NO_FAULT : 0;
    return PL_OK;
}

static pl_status dense_solve(pl_context *context, const pl_dense_root *root, const double *b,
                             double *x)
{
    (void)context;
    memcpy(x, b, root->size * sizeof *x);
    pl_dense_substitute(root->size, root->matrix, 1, x);
    return PL_OK;
}

#define EACH_ENTRY(step, arguments) .step = each_##step,
#define SUM_ENTRY(step, arguments, width) .step = sum_##step,

const pl_machine pl_host_machine = {.costs = {.level = 2e-5,
                                              .tile_product = 4e-9,
                                              .analysis = 3e-8,
                                              .dense_flop = 2e-11,
                                              .dense_row = 2e-7,
                                              .iteration = 1e-6,
                                              .entry = 8e-10,
                                              .most_dense_rows = 4096,
                                              .link_reach = 0.8},
                                    .fill = fill,
                                    .read = read_back,
                                    .exclusive_sum = exclusive_sum,
                                    .group = group,
                                    .loop_create = loop_create,
                                    .loop_solve = loop_solve,
                                    .loop_forget = loop_forget,
                                    .dense_create = dense_create,
                                    .dense_factor = dense_factor,
                                    .dense_solve = dense_solve,
                                    PL_EACH_STEPS(EACH_ENTRY) PL_SUM_STEPS(SUM_ENTRY)};
