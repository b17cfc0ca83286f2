/* Takes a Schur step on trial: the moved scene, its cost, and the gain that was predicted. */
#ifndef PL_SOLVERS_TUNED_SCENE_TRIAL_CUH
#define PL_SOLVERS_TUNED_SCENE_TRIAL_CUH

#include "solvers/gpu/schur_step.cuh"
#include "solvers/shared/lm.h"

/* On the device, in the caller's order and precision. */
struct pl_scene_variables {
    void *cameras, *points;
};

struct pl_scene_trial {
    pl_frame *frames;
    double2 *sums; /* twice the cost and the gain: of each camera, then each block of points */
    pl_lm_trial *result;
};

void pl_scene_trial_lay_out(pl_scene_trial *trial, const pl_scene_index &index, pl_layout *layout);

/* Writes to = from + factor times the step, whose points have been moved, and evaluates that. The
 * predicted gain holds for a factor of 1. If `to` has no arrays, only the cost at `from` means
 * anything. Waits for the stream. */
pl_status pl_scene_trial_evaluate(const pl_schur_step &step, const pl_scene_trial &trial,
                                  double factor, pl_scene_variables from, pl_scene_variables to,
                                  pl_lm_trial *result);

#endif
