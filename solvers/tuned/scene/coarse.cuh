/* A coarse correction to block-Jacobi, for scenes with many cameras.
 *
 * PCG is slow to find the motions that cost almost nothing: a whole neighbourhood of cameras that
 * turns, shifts, grows or zooms together. Z holds these eight motions for each group of consecutive
 * cameras, and the preconditioner is M^-1 + Z (Z'SZ)^-1 Z'. */
#ifndef PL_SOLVERS_TUNED_SCENE_COARSE_CUH
#define PL_SOLVERS_TUNED_SCENE_COARSE_CUH

#include "solvers/gpu/pcg.h"
#include "solvers/gpu/schur_system.cuh"
#include "solvers/tuned/cholesky/cholesky.h"
#include "solvers/tuned/scene/overlap.cuh"

/* Where each motion is among a group's. */
enum { PL_MODE_TURN = 0, PL_MODE_SHIFT = 3, PL_MODE_GROW = 6, PL_MODE_ZOOM = 7, PL_MODES = 8 };

struct pl_coarse {
    char *memory;
    pl_overlap overlap;
    int size;        /* of Z'SZ */
    double *origins; /* the point about which each group turns and grows */
    double *basis;   /* Z: the entries of each row of S, for its own group */
    double *slice_blocks;
    double *matrix, *inverse;
    pl_factor factor;
    double *restricted;        /* Z' r */
    pl_partial_sums alignment; /* residual' out, after the latest correction */
};

/* Room is taken before the index is built, and shared out afterwards. */
void pl_coarse_reserve(pl_coarse *coarse, const pl_scene_index &index, pl_layout *layout);
void pl_coarse_choose_groups(pl_coarse *coarse, const pl_scene_index &index);

/* Follows each elimination. The overlap must have been marked. */
pl_status pl_coarse_prepare(pl_context *context, const pl_coarse &coarse,
                            const pl_schur_system &system);

/* Writes the lower triangle of Z'SZ, and the identity in place of its inverse. */
pl_status pl_coarse_form(pl_context *context, const pl_coarse &coarse,
                         const pl_schur_system &system);

/* out += Z (Z'SZ)^-1 Z' residual; nothing, if rounding has left Z'SZ without an inverse. */
pl_status pl_coarse_correct(pl_context *context, const pl_coarse &coarse,
                            const pl_scene_index &index, const double *residual, double *out);

/* The rows of S that belong to a group: from x up to y. */
__device__ inline int2 pl_group_rows(const pl_coarse &coarse, int32_t cameras, int32_t group)
{
    int32_t first = group * coarse.overlap.group_size;
    int32_t end = min(first + coarse.overlap.group_size, cameras);
    return {first * PL_CAMERA_SIZE, end * PL_CAMERA_SIZE};
}

#endif
