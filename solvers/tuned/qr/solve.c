/* Solves by refinement. One kernel does it all, or else products of matrices do. */
#include "solvers/tuned/qr/plan.h"

/* Within these, a block for each right-hand side is done before the products are all launched. */
enum { SMALL_ENTRIES = 1 << 16, SMALL_ROWS = 1024, FEW_RHS = 256 };

static pl_status multiply(pl_qr_plan *plan, pl_matrix_product product)
{
    return pl_multiply_matrices(plan->context, &product, plan->partial);
}

static pl_operand vectors(const pl_qr_plan *plan, const double *values, int64_t count)
{
    return pl_doubles(values, plan->state.n, count, plan->state.n);
}

/* g = A' (b - A x), a slice of rows at a time. In the first pass x is zero. */
static pl_status find_gradients(pl_qr_plan *plan, pl_operand b, int pass)
{
    const pl_preconditioner_state *state = &plan->state;
    int64_t stride = plan->slice_rows;
    for (int64_t first = 0; first < b.rows; first += stride) {
        pl_operand a = pl_operand_rows(plan->a, first, stride);
        pl_operand r = pl_operand_rows(b, first, stride);
        if (pass > 1) {
            pl_matrix_product image = {a, vectors(plan, state->x, b.cols), .update = -1,
                                       .out = plan->slice, .stride = stride};
            PL_GPU_TRY(pl_widen_operand(plan->context, r, plan->slice, stride));
            PL_GPU_TRY(multiply(plan, image));
            r = pl_doubles(plan->slice, a.rows, b.cols, stride);
        }
        pl_matrix_product gradient = {
            a, r, .transposed = true, .update = first > 0, .out = state->g, .stride = state->n};
        PL_GPU_TRY(multiply(plan, gradient));
    }
    return PL_OK;
}

/* y = P' g, and then g = P y. */
static pl_status find_steps(pl_qr_plan *plan, int64_t count)
{
    const pl_preconditioner_state *state = &plan->state;
    pl_operand p = pl_qr_preconditioner(plan);
    pl_matrix_product image = {p, vectors(plan, state->g, count), .transposed = true,
                               .out = state->y, .stride = state->n};
    pl_matrix_product step = {p, vectors(plan, state->y, count), .out = state->g,
                              .stride = state->n};
    PL_GPU_TRY(multiply(plan, image));
    return multiply(plan, step);
}

static pl_status refine_several(pl_qr_plan *plan, pl_operand b, pl_solution solution)
{
    const pl_stopping_rule rule = plan->rule;
    pl_matrix_copy source = pl_copy_of(b, NULL);
    PL_GPU_TRY(pl_column_exponents(plan->context, &source, plan->b_exponent));
    for (int pass = 1; pass <= rule.passes + PL_SPARE_PASSES; pass++) {
        /* The host waits for the device's verdict only where it cannot foresee it. */
        bool surely_last = pl_is_foreseen(rule, pass) && pass == rule.passes;
        pl_report *unsettled = pl_is_foreseen(rule, pass) ? NULL : plan->state.findings;
        PL_GPU_TRY(find_gradients(plan, b, pass));
        PL_GPU_TRY(find_steps(plan, b.cols));
        PL_GPU_TRY(pl_take_steps(plan->context, &plan->state,
                                 (pl_pass_end){plan->a, b, rule, pass, solution, unsettled}));
        if (surely_last)
            break;
        pl_outcome ignored;
        pl_status status =
            unsettled ? pl_gpu_wait(plan->context, unsettled, &ignored) : PL_NOT_CONVERGED;
        if (status != PL_NOT_CONVERGED)
            return status;
    }
    return PL_OK;
}

pl_status pl_tuned_qr_solve(pl_qr_plan *plan, int64_t count, const void *b, int64_t ldb, void *x,
                            int64_t ldx)
{
    pl_solution solution = {x, ldx, plan->report};
    pl_operand rhs = {b, plan->a.rows, count, ldb, plan->a.precision, NULL};
    if (plan->thin.factors)
        return pl_thin_solve(plan->context, plan->thin, plan->a, rhs, solution);
    if (plan->rule.passes == 0)
        return PL_OK; /* there are no columns, or the failure is already waiting */
    if (count == 1 || (plan->a.rows * plan->a.cols <= SMALL_ENTRIES && plan->a.rows <= SMALL_ROWS &&
                       count <= FEW_RHS))
        return pl_refine(plan->context, &plan->state, plan->a, rhs, plan->rule, solution);
    rhs.exponent = plan->b_exponent;
    return refine_several(plan, rhs, solution);
}
