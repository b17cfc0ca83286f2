/* The tuned solve of a scene's reduced system, for the Schur step and for bundle adjustment. */
#ifndef PL_SOLVERS_TUNED_SCHUR_CUH
#define PL_SOLVERS_TUNED_SCHUR_CUH

#include "solvers/gpu/schur_step.cuh"
#include "solvers/tuned/cholesky/cholesky.h"
#include "solvers/tuned/schur_complement.cuh"
#include "solvers/tuned/schur_product.cuh"

struct pl_tuned_step {
    pl_schur_step step;
    pl_schur_product product;
    pl_schur_complement complement; /* these two only for scenes with few cameras */
    pl_factor factor;
};

pl_schur_method pl_tuned_step_method();

/* Follows pl_schur_step_build. */
pl_status pl_tuned_step_build(pl_tuned_step *tuned);

/* Leaves the cameras' step in step.pcg.solution, and the outcome in step.pcg.scalars. */
pl_status pl_tuned_step_solve(pl_tuned_step *tuned, const pl_pcg_options *options);

#endif
