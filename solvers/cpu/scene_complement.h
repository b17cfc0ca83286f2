/* A scene's reduced matrix S, formed and factorised: exact steps for few cameras, or for many that
 * each overlap few others. */
#ifndef PL_CPU_SCENE_COMPLEMENT_H
#define PL_CPU_SCENE_COMPLEMENT_H

#include "solvers/blocks/multilevel.h"
#include "solvers/cpu/scene_system.h"

typedef struct pl_scene_complement {
    pl_engine engine;
    pl_block_matrix matrix;
    pl_multilevel factor;
    int32_t *camera_start; /* into by_camera */
    int32_t *by_camera;    /* the system's observations, grouped by camera */
    int32_t *point;        /* of each of the system's observations */
} pl_scene_complement;

/* Leaves *complement NULL where iterating is expected to be faster, and after a failure. */
pl_status pl_scene_complement_create(pl_context *context, const pl_scene_system *system,
                                     pl_scene_complement **complement);

/* Accepts NULL. */
void pl_scene_complement_destroy(pl_scene_complement *complement);

/* For a damped system. False if rounding has left S indefinite. */
bool pl_scene_complement_factor(pl_scene_complement *complement, const pl_scene_system *system);

/* out = S^-1 in, as a linear map over a complement. */
void pl_scene_complement_solve(void *self, const double *in, double *out);

#endif
