/* What the operations on a block Jacobian share: making one, and handing it to a solver. */
#ifndef PL_HARNESS_JACOBIAN_H
#define PL_HARNESS_JACOBIAN_H

#include "harness/operations/iterative.h"

/* An operation numbers its own arrays from here. */
enum { PL_JACOBIAN_ARRAYS = 9 };

/* Values of the parameter `invalid` that this file acts on. */
#define PL_INVALID_JACOBIAN "variable|size|offsets|entries|no-values"

bool pl_jacobian_suits(const pl_problem *problem);

/* Linearises a scene or graph, and declares the arrays. With `invalid`, it expects misuse. */
bool pl_jacobian_start(pl_task *task, pl_error *error);

pl_jacobian_pattern pl_placed_jacobian(const pl_run *run);
pl_status pl_set_placed_jacobian(pl_run *run);

#endif
