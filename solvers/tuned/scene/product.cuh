/* The product with a scene's Schur complement, with no Jacobian in memory. */
#ifndef PL_SOLVERS_TUNED_SCENE_PRODUCT_CUH
#define PL_SOLVERS_TUNED_SCENE_PRODUCT_CUH

#include "solvers/gpu/pcg.h"
#include "solvers/gpu/schur_system.cuh"

struct pl_schur_product {
    struct moving_camera *cameras;
    double *chunk_forces;
    pl_partial_sums curvature; /* x' S x, for the latest product */
};

void pl_schur_product_lay_out(pl_schur_product *product, const pl_scene_index &index,
                              pl_layout *layout);

/* Each point's motion = V^-1 Jp' Jc x. */
pl_status pl_schur_product_move_points(pl_context *context, const pl_schur_system &system,
                                       const pl_schur_product &product, const double *x);

/* out = S x. */
pl_status pl_schur_product_multiply(pl_context *context, const pl_schur_system &system,
                                    const pl_schur_product &product, const double *x, double *out);

#endif
