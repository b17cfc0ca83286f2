/* A scene's Schur complement as a dense matrix, for scenes with few cameras. */
#ifndef PL_SOLVERS_TUNED_SCENE_COMPLEMENT_CUH
#define PL_SOLVERS_TUNED_SCENE_COMPLEMENT_CUH

#include "solvers/gpu/schur_system.cuh"
#include "solvers/tuned/scene/overlap.cuh"

struct pl_schur_complement {
    int64_t size, stride;
    double *matrix; /* the lower triangle, column-major */

    pl_overlap overlap;   /* of single cameras */
    double *slice_blocks; /* one for each pair of cameras and slice */
};

void pl_schur_complement_lay_out(pl_schur_complement *complement, const pl_scene_index &index,
                                 pl_layout *layout);

/* Writes the matrix of the latest elimination. The overlap must have been marked. */
pl_status pl_schur_complement_form(pl_context *context, const pl_schur_complement &complement,
                                   const pl_schur_system &system);

#endif
