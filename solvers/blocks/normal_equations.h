/* The damped normal equations of a block Jacobian. */
#ifndef PL_BLOCKS_NORMAL_EQUATIONS_H
#define PL_BLOCKS_NORMAL_EQUATIONS_H

#include "solvers/blocks/assembly.h"

typedef struct pl_normal_equations {
    pl_hessian hessian;
    pl_assembly assembly; /* of H + lambda D */
    pl_lists by_variable;
} pl_normal_equations;

pl_normal_equations pl_normal_equations_create(pl_engine *engine,
                                               const pl_jacobian_pattern *pattern,
                                               pl_precision storage);

/* Leaves H undamped. Replaces the engine's PL_FAULT_VALUES. */
void pl_normal_equations_fill(pl_engine *engine, const pl_normal_equations *equations,
                              const pl_jacobian_values *values);

void pl_normal_equations_damp(pl_engine *engine, const pl_normal_equations *equations,
                              pl_damping damping);

#endif
