/* What the host and a GPU each provide, so that the block solvers run on either. */
#ifndef PL_BLOCKS_MACHINE_H
#define PL_BLOCKS_MACHINE_H

#include "solvers/blocks/steps.h"
#include "solvers/shared/host_pcg.h"

#ifdef __cplusplus
extern "C" {
#endif

struct pl_engine;

/* A machine's loop of conjugate gradients. The maps run steps on the engine, and may be recorded
 * once and replayed, so they must run the same steps until loop_forget. */
typedef struct pl_loop {
    pl_pcg_system system; /* without its work */
    pl_jacobi jacobi;     /* the numbers behind system.block_jacobi */

    /* Set by loop_create, in the machine's memory. */
    double *solution;
    pl_pcg_progress *progress;
    void *state; /* in host memory; the owner frees it, after loop_forget */
} pl_loop;

/* A dense Cholesky factorisation. */
typedef struct pl_dense_root {
    int size;
    double *matrix; /* column-major; the lower triangle is read, and may be overwritten */

    /* Set by dense_create. */
    uint32_t *fault; /* PL_NO_FAULT after a factorisation that worked */
    void *state;     /* in host memory; the owner frees it */
} pl_dense_root;

/* Rough times in seconds, which decide where sparse elimination gives way to a dense factor. */
typedef struct pl_machine_costs {
    double level;        /* whatever its size */
    double tile_product; /* of two 3 x 3 tiles */
    double analysis;     /* of a level, once, for each term */
    double dense_flop, dense_row;
    double iteration, entry; /* of block-Jacobi PCG: at the least, and for each entry more */
    int most_dense_rows;
    double link_reach; /* of pl_eliminate_sparsest: less makes less fill, but more levels */
} pl_machine_costs;

#define PL_EACH_MEMBER(step, arguments)                                                            \
    pl_status (*(step))(pl_context *, int64_t count, const arguments *);
#define PL_SUM_MEMBER(step, arguments, width)                                                      \
    pl_status (*(step))(pl_context *, const pl_lists *, int tiles, const arguments *);

/* Calls only enqueue work, except for `read`. engine.h describes most of them. */
typedef struct pl_machine {
    size_t chunk_bytes; /* the least to allocate at once; 0 if allocating is cheap */
    pl_machine_costs costs;

    pl_status (*fill)(pl_context *context, void *to, int byte, size_t bytes);
    pl_status (*read)(pl_context *context, void *to, const void *from, size_t bytes);

    /* These two may take scratch memory, and set the engine's status. Sums wrap round. */
    void (*exclusive_sum)(struct pl_engine *engine, int64_t count, int32_t *values);
    void (*group)(struct pl_engine *engine, const int32_t *items, int64_t count, const int32_t *key,
                  int64_t keys, int32_t *start, int32_t *sorted);

    void (*loop_create)(struct pl_engine *engine, pl_loop *loop);
    pl_status (*loop_solve)(pl_context *context, pl_loop *loop, const pl_pcg_options *options,
                            const double *b);
    void (*loop_forget)(pl_loop *loop); /* drops what was recorded; accepts a half-built loop */

    void (*dense_create)(struct pl_engine *engine, pl_dense_root *root);
    pl_status (*dense_factor)(pl_context *context, const pl_dense_root *root);
    pl_status (*dense_solve)(pl_context *context, const pl_dense_root *root, const double *b,
                             double *x);

    PL_EACH_STEPS(PL_EACH_MEMBER)
    PL_SUM_STEPS(PL_SUM_MEMBER)
} pl_machine;

/* The second exists only in a build with CUDA. */
extern const pl_machine pl_host_machine, pl_gpu_machine;

#ifdef __cplusplus
}
#endif
#endif
