/* Conjugate gradients on an engine, with block-Jacobi or the multilevel preconditioner. */
#ifndef PL_BLOCKS_ITERATION_H
#define PL_BLOCKS_ITERATION_H

#include "solvers/blocks/multilevel.h"

typedef struct pl_iteration {
    pl_engine *engine;
    pl_loop loop;
    double *b; /* the caller fills it before each solve, which spoils it */
    uint32_t *scale;
    pl_audit audit; /* without a product, there is none */
    bool has_multilevel;
    pl_multilevel multilevel;
} pl_iteration;

/* Tries to set up the multilevel preconditioner, and gives the matrix its values. If it declines,
 * the lasting arena is rewound to `before_matrix`. Call it before pl_iteration_create, or not at
 * all. */
void pl_iteration_offer_matrix(pl_engine *engine, pl_iteration *iteration, pl_block_matrix *matrix,
                               pl_outlook outlook, pl_arena_cursor before_matrix);

/* `iteration` starts as all zero, and must not move. */
void pl_iteration_create(pl_engine *engine, pl_iteration *iteration, const pl_axis *axis,
                         pl_linear_map matrix);
void pl_iteration_destroy(pl_iteration *iteration);

/* Makes each solve that succeeds recompute its residual, for a b that may lie outside the range of
 * the matrix. A step's never does. */
void pl_iteration_add_audit(pl_iteration *iteration);

/* Whether a solve with these options will read the matrix that was offered. */
bool pl_iteration_reads_matrix(const pl_iteration *iteration, const pl_pcg_options *options);

/* Leaves x in loop.solution. The caller has inverted loop.jacobi, and factorised the multilevel
 * preconditioner if it will be read. */
void pl_iteration_solve(pl_iteration *iteration, const pl_pcg_options *options);

#endif
