/* The tuned Schur step. */
#include "solvers/gpu/schur_step.cuh"
#include "solvers/tuned/operations.h"
#include "solvers/tuned/schur_product.cuh"

struct tuned_schur {
    pl_schur_step step;
    pl_schur_product product;
};

static void lay_out(void *self, pl_layout *layout)
{
    tuned_schur *schur = static_cast<tuned_schur *>(self);
    pl_schur_product_lay_out(&schur->product, schur->step.system.index, layout);
}

static pl_status multiply(void *self, const double *x, double *out)
{
    tuned_schur *schur = static_cast<tuned_schur *>(self);
    return pl_schur_product_multiply(schur->step.context, schur->step.system, schur->product, x,
                                     out);
}

static pl_status move_points(void *self, const double *x)
{
    tuned_schur *schur = static_cast<tuned_schur *>(self);
    return pl_schur_product_move_points(schur->step.context, schur->step.system, schur->product, x);
}

static pl_status create(pl_context *context, const pl_scene_pattern *pattern, void **self)
{
    return pl_schur_step_create(context, pattern, {lay_out, multiply, move_points},
                                sizeof(tuned_schur), self);
}

const pl_schur_ops pl_tuned_schur = {
    create,
    pl_schur_step_set_values,
    pl_schur_step_set_damping,
    pl_schur_step_solve,
    pl_schur_step_apply,
    pl_schur_step_wait,
    pl_schur_step_destroy,
};
