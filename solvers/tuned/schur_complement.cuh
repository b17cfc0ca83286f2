/* A scene's Schur complement as a dense matrix, for scenes with few cameras. */
#ifndef PL_SOLVERS_TUNED_SCHUR_COMPLEMENT_CUH
#define PL_SOLVERS_TUNED_SCHUR_COMPLEMENT_CUH

#include "solvers/gpu/schur_system.cuh"

struct pl_schur_complement {
    int64_t size, stride;
    double *matrix; /* the lower triangle, column-major */

    /* A bit for each camera and point. The 32-bit words of a camera are dealt out in turn to its
     * slices, since the points that a pair of cameras share come in runs. */
    uint32_t *sees;
    int32_t slices, slice_words;
    int *has_repeats;
    double *slice_blocks; /* one for each pair of cameras and slice */
};

void pl_schur_complement_lay_out(pl_schur_complement *complement, const pl_scene_index &index,
                                 pl_layout *layout);
pl_status pl_schur_complement_index(pl_context *context, const pl_schur_complement &complement,
                                    const pl_scene_index &index);

/* Writes the matrix of the latest elimination. */
pl_status pl_schur_complement_form(pl_context *context, const pl_schur_complement &complement,
                                   const pl_schur_system &system);

#endif
