/* The tuned Schur step: dense Cholesky for few cameras, else PCG with no stored Jacobian. */
#include "solvers/gpu/schur_step.cuh"
#include "solvers/tuned/operations.h"
#include "solvers/tuned/schur_complement.cuh"
#include "solvers/tuned/schur_product.cuh"
#include "solvers/vendor/operations.h"

/* Up to here, a factorisation costs less than the few dozen iterations of even a loose solve. */
constexpr int MOST_DIRECT_CAMERAS = 320;

static const pl_dense_ops &CHOLESKY = pl_vendor_cholesky;

struct tuned_schur {
    pl_schur_step step;
    pl_schur_product product;
    pl_schur_complement complement;
    void *cholesky; /* NULL if the scene is left to PCG */
};

static bool suits_direct(int64_t cameras)
{
    return cameras > 0 && cameras <= MOST_DIRECT_CAMERAS;
}

static void lay_out(void *self, pl_layout *layout)
{
    tuned_schur *schur = static_cast<tuned_schur *>(self);
    const pl_scene_index &index = schur->step.system.index;
    pl_schur_product_lay_out(&schur->product, index, layout);
    if (suits_direct(index.cameras))
        pl_schur_complement_lay_out(&schur->complement, index, layout);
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
    PL_GPU_TRY(pl_schur_step_create(context, pattern, {lay_out, multiply, move_points},
                                    sizeof(tuned_schur), self));
    if (!suits_direct(pattern->cameras))
        return PL_OK;
    tuned_schur *schur = static_cast<tuned_schur *>(*self);
    PL_GPU_TRY(pl_schur_complement_index(context, schur->complement, schur->step.system.index));
    pl_dense_shape shape = {PL_F64, schur->complement.size, schur->complement.size, 1, true};
    return CHOLESKY.create(context, &shape, &schur->cholesky);
}

static pl_status solve(void *self, const pl_pcg_options *options, void *out)
{
    tuned_schur *schur = static_cast<tuned_schur *>(self);
    if (!schur->cholesky || options->preconditioner != PL_PRECONDITION_AUTO)
        return pl_schur_step_solve(self, options, out);
    pl_schur_step &step = schur->step;
    const pl_schur_complement &complement = schur->complement;
    PL_GPU_TRY(pl_schur_complement_form(step.context, complement, step.system));
    PL_GPU_TRY(CHOLESKY.factorize(schur->cholesky, complement.matrix, complement.stride));
    PL_GPU_TRY(CHOLESKY.solve(schur->cholesky, 1, step.system.rhs, complement.size,
                              step.pcg.solution, complement.size));
    return pl_schur_step_finish(&step, true, out);
}

/* A factorisation that met a bad pivot explains a step that is not finite. */
static pl_status wait(void *self, pl_outcome *outcome)
{
    tuned_schur *schur = static_cast<tuned_schur *>(self);
    pl_outcome dense = *outcome;
    pl_status factored = schur->cholesky ? CHOLESKY.wait(schur->cholesky, &dense) : PL_OK;
    pl_status status = pl_schur_step_wait(self, outcome);
    if (factored == PL_OK || (status != PL_OK && status != PL_NOT_FINITE))
        return status;
    outcome->pivot = dense.pivot;
    return factored;
}

static void destroy(void *self)
{
    tuned_schur *schur = static_cast<tuned_schur *>(self);
    if (schur->cholesky)
        CHOLESKY.destroy(schur->cholesky);
    pl_schur_step_destroy(self);
}

const pl_schur_ops pl_tuned_schur = {
    create,  pl_schur_step_set_values, pl_schur_step_set_damping, solve, pl_schur_step_apply, wait,
    destroy,
};
