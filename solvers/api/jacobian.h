/* What the operations on block Jacobians share: checking and placing the pattern and the values. */
#ifndef PL_API_JACOBIAN_H
#define PL_API_JACOBIAN_H

#include "solvers/api/arrays.h"

/* A plan's first arrays are the Jacobian's; the operation numbers its own from here. */
enum { PL_JACOBIAN_ARRAYS = 9 };

/* Validates a pattern in either kind of memory, and that no factor has two variables from `kept`
 * on. *kept_size is the number of unknowns before that. */
pl_status pl_check_jacobian(pl_context *context, const pl_jacobian_pattern *pattern, int64_t kept,
                            int64_t *kept_size);

/* Reserves the arrays of a valid pattern, and turns it into the solver's view. */
pl_status pl_jacobian_reserve(pl_plan *plan, pl_jacobian_pattern *pattern);

#endif
