/* The tuned solve of a scene's reduced system, for the Schur step and for bundle adjustment. */
#ifndef PL_SOLVERS_TUNED_SCENE_STEP_CUH
#define PL_SOLVERS_TUNED_SCENE_STEP_CUH

#include "solvers/gpu/schur_step.cuh"
#include "solvers/tuned/cholesky/cholesky.h"
#include "solvers/tuned/scene/coarse.cuh"
#include "solvers/tuned/scene/complement.cuh"
#include "solvers/tuned/scene/product.cuh"

struct pl_tuned_step {
    pl_schur_step step;
    pl_schur_product product;
    pl_schur_complement complement; /* these two for scenes with few cameras */
    pl_factor factor;
    pl_coarse coarse; /* this for the others */
    bool marked;      /* the overlap of whichever is used */
};

/* Fails if the `schur` setting is not understood. */
pl_status pl_tuned_step_method(pl_context *context, pl_schur_method *method);

/* From how many iterations of block-Jacobi the factorisation, or the coarse correction, repays its
 * cost. The index must have been built. */
double pl_tuned_step_break_even(const pl_tuned_step *tuned);

/* Leaves the cameras' step in step.pcg.solution, and the outcome in step.pcg.scalars. A solve that
 * is expected to be brief has block-Jacobi alone. */
pl_status pl_tuned_step_solve(pl_tuned_step *tuned, const pl_pcg_options *options, bool brief);

#endif
