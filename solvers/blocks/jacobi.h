/* The block-Jacobi preconditioner of a block matrix. */
#ifndef PL_BLOCKS_JACOBI_H
#define PL_BLOCKS_JACOBI_H

#include "solvers/blocks/engine.h"

static inline pl_jacobi pl_jacobi_create(pl_engine *engine, const pl_axis *axis)
{
    pl_jacobi jacobi = {.size = axis->size, .width = axis->widest};
    jacobi.inverse = PL_LASTING(engine, double, axis->size * axis->widest);
    jacobi.first_row = PL_LASTING(engine, int32_t, axis->size);
    jacobi.factors = PL_LASTING(engine, double, axis->size *pl_pivot_pitch(axis));
    return jacobi;
}

/* A block without a factor raises the fault. */
static inline void pl_jacobi_invert(pl_engine *engine, const pl_jacobi *jacobi,
                                    const pl_block_matrix *matrix, pl_fault fault)
{
    pl_jacobi_update update = {*jacobi, *matrix, &engine->faults->word[fault]};
    PL_EACH(engine, invert_diagonal, matrix->axis.variables, &update);
}

static inline void pl_jacobi_apply(pl_engine *engine, const pl_jacobi *jacobi, const double *in,
                                   double *out)
{
    PL_EACH(engine, apply_jacobi, jacobi->size, &(pl_jacobi_product){*jacobi, in, out, {NULL}});
}

#endif
