/* The damped normal equations of a scene, and their reduction to the cameras.
 *
 * With J = [F E] for cameras and points, and C = E'E + lambda D, the reduced system is S x = b:
 *   S = F' (I - E C^-1 E') F + lambda D,   b = -F' (I - E C^-1 E') r.
 * No result's bits depend on the number of threads. */
#ifndef PL_CPU_SCENE_SYSTEM_H
#define PL_CPU_SCENE_SYSTEM_H

#include "solvers/cpu/object.h"
#include "solvers/shared/small_blocks.h"

enum {
    PL_CAMERA_BLOCK = PL_PACKED_SIZE(PL_CAMERA_SIZE),
    PL_POINT_BLOCK = PL_PACKED_SIZE(PL_POINT_SIZE),
};

/* The two rows of J for one observation. */
typedef struct pl_observation_rows {
    double by_camera[PL_PIXEL_SIZE * PL_CAMERA_SIZE];
    double by_point[PL_PIXEL_SIZE * PL_POINT_SIZE];
} pl_observation_rows;

typedef struct pl_scene_system {
    /* Structure. Observations are sorted by point, then by camera. */
    int64_t cameras, points, observations;
    int32_t *point_start;
    int32_t *camera; /* of each sorted observation */
    int32_t *source; /* its place in the caller's order */
    int parts;       /* runs of points; each sums over the cameras into an array of its own */
    double *partial_sums;

    /* All zero, unless a minimisation asks for them. */
    pl_loss loss;
    const bool *fixed_cameras, *fixed_points;

    /* Values. Blocks are packed. */
    double *frames;
    pl_observation_rows *rows;
    double *residuals;
    double *camera_blocks, *point_blocks; /* the diagonal blocks of J'J */

    /* Damping. Factors are inverted, as small_blocks.h makes them. */
    double *camera_damping;
    double *point_factors;  /* of C */
    double *camera_factors; /* of the diagonal blocks of S */
    uint32_t lost_bits;     /* see cancellation.h */
} pl_scene_system;

/* Takes its memory from the object's workspace, whose status it returns. */
pl_status pl_scene_system_create(pl_cpu_object *object, const pl_scene_pattern *pattern,
                                 pl_scene_system *system);

/* The system inside an object of pl_cpu_schur. */
pl_scene_system *pl_cpu_schur_system(void *self);

/* Adds what the points from `first` to before `last` give each camera to `sums`. */
typedef void pl_scene_kernel(const pl_scene_system *system, const void *input, int64_t first,
                             int64_t last, double *sums);

/* Runs a kernel over all points. It sums `width` numbers a camera, at most PL_CAMERA_BLOCK. */
void pl_scene_system_sum(const pl_scene_system *system, pl_scene_kernel *kernel, const void *input,
                         int width, double *out);

/* Sets the rows and residuals to the BAL camera's, and the diagonal blocks to match. False if an
 * input, or anything made from it, is not finite. */
bool pl_scene_system_linearize(pl_scene_system *system, pl_precision precision,
                               const pl_scene_values *values);

/* Factorises the diagonal blocks. *pivot is the first unknown, from 1, of a block that failed. */
pl_status pl_scene_system_damp(pl_scene_system *system, pl_damping damping, int64_t *pivot);

/* out = S in, and out = M^-1 in for the diagonal blocks M of S, as linear maps over a system. */
void pl_scene_system_multiply(void *self, const double *in, double *out);
void pl_scene_system_precondition(void *self, const double *in, double *out);

void pl_scene_system_right_side(const pl_scene_system *system, double *out);

/* The points' step that goes with the cameras' step. */
void pl_scene_system_back_substitute(const pl_scene_system *system, const double *camera_step,
                                     double *point_step);

#endif
