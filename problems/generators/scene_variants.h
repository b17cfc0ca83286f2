/* Changes that turn a generated scene into a harder case. */
#ifndef PL_PROBLEMS_SCENE_VARIANTS_H
#define PL_PROBLEMS_SCENE_VARIANTS_H

#include "problems/problem.h"
#include "problems/spec.h"

#define PL_SCENE_FLAWS                                                                             \
    "blind-camera|unseen-point|seen-once|seen-twice|behind|long-track|two-parts|solved|"           \
    "zero-depth|nan-pixel|inf-pixel|nan-camera|inf-camera|nan-point|inf-point|"                    \
    "nan-blind-camera|nan-unseen-point"

/* Applies the spec's rotations, order and observations. */
void pl_scene_rearrange(pl_scene *scene, const pl_spec *spec, uint64_t seed);

/* Applies one of PL_SCENE_FLAWS to a scene with at least one observation, and sets its truth. */
void pl_scene_spoil(pl_problem *problem, const char *flaw);

#endif
