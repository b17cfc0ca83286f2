/* Solves by refinement. One right-hand side has its own kernel; several take matrix products. */
#include "solvers/tuned/qr/plan.h"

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
        if (pass > 0) {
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

/* x += P P' g */
static pl_status correct(pl_qr_plan *plan, int64_t count, int pass)
{
    const pl_preconditioner_state *state = &plan->state;
    pl_operand p = pl_qr_preconditioner(plan);
    pl_matrix_product half = {p, vectors(plan, state->g, count), .transposed = true,
                              .out = state->y, .stride = state->n};
    pl_matrix_product step = {p, vectors(plan, state->y, count), .update = pass > 0,
                              .out = state->x, .stride = state->n};
    PL_GPU_TRY(multiply(plan, half));
    return multiply(plan, step);
}

pl_status pl_tuned_qr_solve(void *self, int64_t count, const void *b, int64_t ldb, void *x,
                            int64_t ldx)
{
    pl_qr_plan *plan = self;
    if (plan->passes == 0)
        return PL_OK; /* there are no columns, or the failure is already waiting */
    pl_solution solution = {x, ldx, plan->report};
    if (count == 1)
        return pl_refine(plan->context, &plan->state, plan->a, b, plan->passes, solution);

    pl_operand rhs = {b, plan->a.rows, count, ldb, plan->a.precision, plan->b_exponent};
    pl_matrix_copy source = pl_copy_of(rhs, NULL);
    PL_GPU_TRY(pl_column_exponents(plan->context, &source, plan->b_exponent));
    for (int pass = 0; pass < plan->passes; pass++) {
        PL_GPU_TRY(find_gradients(plan, rhs, pass));
        PL_GPU_TRY(correct(plan, count, pass));
    }
    return pl_deliver_solutions(plan->context, &plan->state, plan->a, rhs, solution);
}
