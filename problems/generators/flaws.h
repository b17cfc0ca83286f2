/* Flaws that a solver must report, put into a sound dense matrix. */
#ifndef PL_PROBLEMS_GENERATORS_FLAWS_H
#define PL_PROBLEMS_GENERATORS_FLAWS_H

#include "problems/problem.h"
#include "problems/spec.h"

#define PL_SPD_FLAWS "nan|inf|nan-off|inf-off|zero-pivot|negative-pivot|negative-eigenvalue"
#define PL_TALL_FLAWS                                                                              \
    "nan|inf|nan-off|inf-off|zero-column|repeated-column|proportional-column|combined-column"

/* Applies the spec's `flaw`, if any, in column `at`, and notes it in the problem's truth. A
 * negative eigenvalue must be in the matrix already. */
bool pl_add_flaw(const pl_spec *spec, bool symmetric, pl_problem *problem, pl_error *error);

#endif
