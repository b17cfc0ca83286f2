/* The reduced camera system S x = b of a scene, short of the product with S.
 *
 * With J = [Jc Jp], V = Jp'Jp + damping and S = Jc'Jc + damping - Jc'Jp V^-1 Jp'Jc. No Jacobian is
 * stored. All is double, for either precision: residuals near the optimum and the blocks of points
 * with little parallax both cancel more digits than a float has. */
#ifndef PL_SOLVERS_GPU_SCHUR_SYSTEM_CUH
#define PL_SOLVERS_GPU_SCHUR_SYSTEM_CUH

#include "solvers/gpu/scene_index.cuh"
#include "solvers/shared/camera.h"
#include "solvers/shared/cancellation.h"
#include "solvers/shared/loss.h"
#include "solvers/shared/reals.h"
#include "solvers/shared/small_blocks.h"

constexpr int PL_CAMERA_BLOCK = PL_PACKED_SIZE(PL_CAMERA_SIZE);

/* An odd number of 16-byte words, so that lanes with different cameras use different banks. */
struct alignas(16) pl_frame {
    double values[PL_FRAME_SIZE + 2];
};

/* What a pass over a camera's observations needs of a point, in two memory sectors. */
struct alignas(16) pl_point_state {
    double position[3];
    double motion[3]; /* V^-1 Jp' times the latest vector: the residuals, or Jc x */
};

/* W, with V^-1 = W' W. */
struct alignas(16) pl_point_factor {
    double packed[PL_PACKED_SIZE(PL_POINT_SIZE)];
};

/* What only the end of a step needs of a point. With g = Jp' r: */
struct pl_point_terms {
    double own_motion[3]; /* V^-1 g: minus the point's step if no camera moved */
    double gain;          /* g' V^-1 g */
    double damping[3];
};

/* Sums over observations. */
struct pl_camera_sums {
    double block[PL_CAMERA_BLOCK];   /* the camera's diagonal block of S */
    double diagonal[PL_CAMERA_SIZE]; /* of Jc'Jc */
    double rhs[PL_CAMERA_SIZE];
};

/* Of the latest elimination. All start as 0, and only rise. */
struct pl_elimination_outcome {
    int fault;              /* a pl_status */
    uint32_t inverted_loss; /* ~pl_lost_bits */
    /* ~ the caller's number of the first block that has no factor. */
    uint32_t inverted_point, inverted_camera;
};

struct pl_schur_system {
    pl_scene_index index;
    pl_precision precision; /* of the caller's arrays */
    const void *pixels;

    /* Optional. A fixed variable's step is zero. Unless the loss is squared, each elimination
     * weighs the observations, and leaves the weights here in the order of each grouping. */
    const bool *fixed_cameras, *fixed_points;
    pl_loss loss;
    double *point_weights, *camera_weights;

    pl_frame *frames;
    pl_point_state *points;
    pl_point_factor *factors;
    pl_point_terms *terms;

    pl_camera_sums *chunk_sums;
    double *blocks;         /* S's diagonal blocks, packed */
    double *inverse_blocks; /* in the form of pl_block_jacobi */
    double *damping, *rhs;  /* the cameras' part of lambda D, and b */
    pl_elimination_outcome *outcome;
};

/* The arrays of all but the index and the optional members. */
void pl_schur_system_lay_out(pl_schur_system *system, pl_layout *layout);
pl_status pl_schur_system_load(pl_context *context, pl_schur_system *system,
                               const pl_scene_values *values);

/* Linearises, damps and eliminates the points. */
pl_status pl_schur_system_eliminate(pl_context *context, const pl_schur_system *system,
                                    pl_damping damping);

__device__ __forceinline__ bool pl_is_fixed(const bool *fixed, int64_t variable)
{
    return fixed && fixed[variable];
}

__device__ __forceinline__ double pl_weight_at(const double *weights, int32_t position)
{
    return weights ? weights[position] : 1;
}

/* One coordinate of a point's step, once its motion has followed the cameras' step. */
__device__ __forceinline__ double pl_point_step(const pl_schur_system &system, int64_t point,
                                                int axis)
{
    return 0 - (system.terms[point].own_motion[axis] + system.points[point].motion[axis]);
}

__device__ __forceinline__ void pl_load_pixel(const pl_schur_system &system, int64_t observation,
                                              double pixel[2])
{
    pixel[0] = pl_load_real(system.precision, system.pixels, 2 * observation);
    pixel[1] = pl_load_real(system.precision, system.pixels, 2 * observation + 1);
}

#endif
