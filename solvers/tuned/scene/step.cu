/* The tuned Schur step: dense Cholesky for few cameras, else PCG with no stored Jacobian. */
#include "solvers/tuned/scene/step.cuh"

#include "solvers/tuned/operations.h"

/* Up to here, a factorisation costs less than the hundred iterations of a close solve. */
constexpr int MOST_DIRECT_CAMERAS = 320;

/* Block-Jacobi alone reaches this in a handful of iterations. */
constexpr double BRIEF_TOLERANCE = 1e-2;

/* Preparing the coarse correction costs 5 to 15 iterations. It seldom saves as many in a solve that
 * block-Jacobi finishes within this number. */
constexpr double COARSE_BREAK_EVEN = 40;

/* Times on an H100, in units of what one observation adds to an iteration. */
constexpr double ITERATION_LATENCY = 6e5;
constexpr double FACTORIZING_A_CAMERA = 5e4;
constexpr double FORMING_A_VIEW_PAIR = 3;
constexpr double INTERSECTING_A_WORD = 0.1;

static void lay_out(void *self, pl_layout *layout)
{
    pl_tuned_step *tuned = static_cast<pl_tuned_step *>(self);
    const pl_scene_index &index = tuned->step.system.index;
    pl_schur_product_lay_out(&tuned->product, index, layout);
    tuned->step.pcg.matrix.dot = tuned->product.curvature;
    if (index.cameras == 0)
        return;
    const char *method = pl_setting(tuned->step.context, "schur", "auto");
    if (index.cameras > MOST_DIRECT_CAMERAS || strcmp(method, "pcg") == 0)
        return pl_coarse_reserve(&tuned->coarse, index, layout);
    pl_schur_complement_lay_out(&tuned->complement, index, layout);
    pl_factor_lay_out(&tuned->factor, (int)tuned->complement.size, 1, layout);
}

static pl_status multiply(void *self, const double *x, double *out)
{
    pl_tuned_step *tuned = static_cast<pl_tuned_step *>(self);
    return pl_schur_product_multiply(tuned->step.context, tuned->step.system, tuned->product, x,
                                     out);
}

static pl_status move_points(void *self, const double *x)
{
    pl_tuned_step *tuned = static_cast<pl_tuned_step *>(self);
    return pl_schur_product_move_points(tuned->step.context, tuned->step.system, tuned->product, x);
}

pl_status pl_tuned_step_method(pl_context *context, pl_schur_method *method)
{
    const char *name = pl_setting(context, "schur", "auto");
    if (strcmp(name, "auto") != 0 && strcmp(name, "pcg") != 0)
        return pl_fail(context, PL_MISUSE, "schur is auto or pcg, not '%s'", name);
    *method = {lay_out, multiply, move_points};
    return PL_OK;
}

static pl_status mark_once(pl_tuned_step *tuned, const pl_overlap &overlap)
{
    if (!tuned->marked)
        PL_GPU_TRY(pl_overlap_mark(tuned->step.context, overlap, tuned->step.system.index));
    tuned->marked = true;
    return PL_OK;
}

/* A failure here is this solve's alone: block-Jacobi may still succeed on the same elimination. */
static __global__ void note_direct_outcome(const unsigned *failure, pl_pcg_scalars *scalars,
                                           pl_elimination_outcome *outcome)
{
    pl_status status = *failure == PL_FACTOR_NOT_FINITE ? PL_NOT_FINITE : PL_NOT_POSITIVE_DEFINITE;
    scalars->progress = {};
    scalars->progress.residual = NAN;
    scalars->progress.status = *failure == PL_FACTOR_SOUND ? PL_OK : status;
    if (scalars->progress.status == PL_NOT_POSITIVE_DEFINITE && outcome->fault == PL_OK)
        outcome->inverted_camera = ~((*failure - 1) / PL_CAMERA_SIZE);
}

static pl_status solve_directly(pl_tuned_step *tuned)
{
    pl_schur_step &step = tuned->step;
    pl_context *context = step.context;
    const pl_schur_complement &s = tuned->complement;
    PL_GPU_TRY(mark_once(tuned, s.overlap));
    PL_GPU_TRY(pl_schur_complement_form(context, s, step.system));
    PL_GPU_TRY(pl_factor_compute(context, &tuned->factor, PL_F64, s.matrix, s.stride, nullptr));
    PL_GPU_TRY(pl_factor_solve(context, &tuned->factor, PL_F64, 1, step.system.rhs, s.size,
                               step.pcg.solution, s.size, nullptr));
    return pl_launch(context, note_direct_outcome, {1, 1}, tuned->factor.failure, step.pcg.scalars,
                     step.system.outcome);
}

static pl_status correct(void *self, const double *residual, double *out)
{
    pl_tuned_step *tuned = static_cast<pl_tuned_step *>(self);
    return pl_coarse_correct(tuned->step.context, tuned->coarse, tuned->step.system.index, residual,
                             out);
}

double pl_tuned_step_break_even(const pl_tuned_step *tuned)
{
    if (tuned->complement.size == 0)
        return COARSE_BREAK_EVEN;
    const pl_scene_index &index = tuned->step.system.index;
    double words = (double)pl_overlap_pairs(tuned->complement.overlap) * index.points / PL_WARP;
    double direct = FACTORIZING_A_CAMERA * index.cameras + FORMING_A_VIEW_PAIR * index.view_pairs +
                    INTERSECTING_A_WORD * words;
    return direct / (ITERATION_LATENCY + index.observations);
}

pl_status pl_tuned_step_solve(pl_tuned_step *tuned, const pl_pcg_options *options, bool brief)
{
    pl_schur_step &step = tuned->step;
    bool invests = options->preconditioner == PL_PRECONDITION_AUTO && !brief;
    if (invests && tuned->complement.size > 0)
        return solve_directly(tuned);
    pl_pcg_options chosen = *options;
    if (invests && tuned->coarse.memory) {
        if (!tuned->marked)
            pl_coarse_choose_groups(&tuned->coarse, step.system.index);
        PL_GPU_TRY(mark_once(tuned, tuned->coarse.overlap));
        PL_GPU_TRY(pl_coarse_prepare(step.context, tuned->coarse, step.system));
        step.pcg.preconditioner = {correct, tuned, tuned->coarse.alignment};
    } else {
        chosen.preconditioner = PL_PRECONDITION_BLOCK_JACOBI;
    }
    return pl_gpu_pcg_solve(step.context, &step.pcg, &chosen, step.system.rhs);
}

static pl_status create(pl_context *context, const pl_scene_pattern *pattern, void **self)
{
    pl_schur_method method;
    PL_GPU_TRY(pl_tuned_step_method(context, &method));
    return pl_schur_step_create(context, pattern, method, sizeof(pl_tuned_step), self);
}

static pl_status solve(void *self, const pl_pcg_options *options, void *out)
{
    pl_tuned_step *tuned = static_cast<pl_tuned_step *>(self);
    bool brief = options->tolerance >= BRIEF_TOLERANCE && tuned->complement.size == 0;
    PL_GPU_TRY(pl_tuned_step_solve(tuned, options, brief));
    return pl_schur_step_finish(&tuned->step, options->tolerance, out);
}

const pl_schur_ops pl_tuned_schur = {
    create,
    pl_schur_step_set_values,
    pl_schur_step_set_damping,
    solve,
    pl_schur_step_apply,
    pl_schur_step_wait,
    pl_schur_step_destroy,
};
