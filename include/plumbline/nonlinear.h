/* Nonlinear least squares: bundle adjustment and pose graphs. Every array is in host memory.
 *
 * The cost is half the sum of loss(r' W r) over the factors, where W is a factor's information
 * matrix, or the identity. Quaternions are x, y, z, w, and need not have unit length. */
#ifndef PLUMBLINE_NONLINEAR_H
#define PLUMBLINE_NONLINEAR_H

#include <plumbline/status.h>
#include <plumbline/views.h>

typedef enum pl_model {
    /* A pose is a whole BAL camera, as views.h describes it. A factor is the pixel at which pose
     * `first` saw point `second`. */
    PL_BAL_SCENE,
    /* The same with COLMAP's cameras, which look down +z and share lenses. A pose is t, then the
     * quaternion of R, and takes a point X to R X + t. */
    PL_COLMAP_SCENE,
    /* A pose is x, y and an angle, or a position and a quaternion. A factor measures pose `second`
     * in the frame of pose `first`. With g2o's convention, r holds the translation of
     * Z^-1 Xi^-1 Xj, then its wrapped angle or the vector part of its quaternion, with w >= 0. */
    PL_POSES_2D,
    PL_POSES_3D,
} pl_model;

/* COLMAP's lenses, under its numbers. Each takes PL_LENS_SIZE numbers, of which the last may be
 * unused. The principal point cx, cy is never moved. */
typedef enum pl_lens_kind {
    PL_SIMPLE_PINHOLE, /* f, cx, cy */
    PL_PINHOLE,        /* fx, fy, cx, cy */
    PL_SIMPLE_RADIAL,  /* f, cx, cy, k */
    PL_RADIAL,         /* f, cx, cy, k1, k2 */
    PL_OPENCV,         /* fx, fy, cx, cy, k1, k2, p1, p2 */
} pl_lens_kind;

enum { PL_LENS_SIZE = 8 };

/* How many numbers each pose, and each factor, takes in its arrays. */
typedef struct pl_model_sizes {
    int pose, measurement, residual, information;
} pl_model_sizes;

static inline pl_model_sizes pl_sizes_of(pl_model model)
{
    static const pl_model_sizes sizes[] = {{9, 2, 2, 0}, {7, 2, 2, 0}, {3, 3, 3, 6}, {7, 7, 6, 21}};
    return sizes[model];
}

static inline bool pl_is_pose_graph(pl_model model)
{
    return model == PL_POSES_2D || model == PL_POSES_3D;
}

typedef struct pl_variables {
    int64_t count;
    void *values;      /* the start, and afterwards the result */
    const bool *fixed; /* NULL if all are free */
} pl_variables;

/* Nothing need be fixed: damping takes care of the gauge. What a model does not use stays zero. */
typedef struct pl_nonlinear {
    pl_model model;
    pl_precision precision;
    pl_variables poses, points, lenses;
    const int32_t *lens_index; /* of each pose */
    const int32_t *lens_kind;  /* of each lens */

    int64_t factors;
    const int32_t *first, *second;
    const void *measurements;
    const void *information; /* upper triangles, row by row; positive semidefinite */
} pl_nonlinear;

/* Of a squared error s, with scale a: s; s up to a^2 and then 2 a sqrt(s) - a^2; a^2 log(1 +
 * s/a^2).
 */
typedef enum pl_loss_kind { PL_LOSS_SQUARED, PL_LOSS_HUBER, PL_LOSS_CAUCHY } pl_loss_kind;

typedef struct pl_loss {
    pl_loss_kind kind;
    double scale;
} pl_loss;

/* Where a minimisation stands. */
typedef struct pl_summary {
    double initial_cost, cost;     /* in the end, of the variables as they are handed back */
    double lambda;                 /* the damping of the next step */
    int64_t steps, rejected_steps; /* the first counts both kinds */
    int64_t linear_iterations;
} pl_summary;

typedef struct pl_optimize_options {
    pl_loss loss;
    double tolerance; /* converged once steps gain less than this share of the cost */
    int64_t max_steps;
    /* Optional. Called at the start and after each step; false stops with PL_STOPPED. */
    bool (*progress)(void *user, const pl_summary *summary);
    void *user;
} pl_optimize_options;

#endif
