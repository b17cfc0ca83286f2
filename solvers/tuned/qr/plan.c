/* The `qr` operation of `tuned`: our kernels where they win, else cuSOLVER; and their workspace. */
#include "solvers/tuned/qr/plan.h"

#include "solvers/tuned/choice.h"
#include "solvers/tuned/operations.h"
#include "solvers/vendor/operations.h"
#include "solvers/vendor/vendor.h"

#include <stdlib.h>

enum {
    COLUMN_ALIGNMENT = 16,        /* in doubles: a line of the cache */
    MOST_SLICE_DOUBLES = 1 << 25, /* long enough that the tails of its kernels do not count */
    FEWEST_SLICE_ROWS = 256,
};

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t aligned(int64_t rows)
{
    return COLUMN_ALIGNMENT * pl_ceil_div(rows, COLUMN_ALIGNMENT);
}

static void lay_out(void *self, pl_layout *layout)
{
    pl_qr_plan *plan = self;
    pl_preconditioner_state *state = &plan->state;
    const size_t size = sizeof(double);
    int64_t n = state->n;
    int64_t count = plan->shape.max_rhs;
    state->p = pl_layout_take(layout, state->stride * n, size);
    state->gram = pl_layout_take(layout, state->stride * n, size);
    state->weight = pl_layout_take(layout, n, size);
    state->block_sums = pl_layout_take(layout, state->factor_blocks + state->vector_blocks, size);
    state->gradients = pl_layout_take(layout, larger(state->vector_blocks, count) * n, size);
    state->x = pl_layout_take(layout, n * count, size);
    state->g = pl_layout_take(layout, n * count, size);
    state->y = pl_layout_take(layout, n * count, size);
    state->settled = pl_layout_take(layout, count, sizeof(bool));
    plan->slice = pl_layout_take(layout, plan->slice_rows * larger(n, count), size);
    plan->partial.values = pl_layout_take(layout, plan->partial.capacity, size);
    plan->a_exponent = pl_layout_take(layout, n, sizeof(int32_t));
    plan->b_exponent = pl_layout_take(layout, count, sizeof(int32_t));
}

static void lay_out_thin(void *self, pl_layout *layout)
{
    pl_qr_plan *plan = self;
    pl_thin_lay_out(plan->context, &plan->thin, layout);
}

/* Slices of equal height, as few as the bound on their size allows. */
static int64_t slice_rows(const pl_dense_shape *shape)
{
    int64_t most = MOST_SLICE_DOUBLES / larger(shape->cols, shape->max_rhs);
    int64_t slices = pl_ceil_div(shape->rows, larger(most, FEWEST_SLICE_ROWS));
    return aligned(pl_ceil_div(shape->rows, slices));
}

static int64_t partial_sums_wanted(const pl_qr_plan *plan)
{
    pl_matrix_product product = {plan->a, plan->a, .transposed = true, .lower = true};
    int64_t for_gram = pl_partial_sums_wanted(plan->context, &product);
    product.right.cols = plan->shape.max_rhs;
    product.lower = false;
    return larger(for_gram, pl_partial_sums_wanted(plan->context, &product));
}

/* Where memory is short, smaller slices and fewer partial sums do the same work more slowly. */
static pl_status allocate(pl_qr_plan *plan)
{
    plan->slice_rows = slice_rows(&plan->shape);
    plan->partial.capacity = partial_sums_wanted(plan);
    for (;;) {
        pl_status status = pl_workspace_create(plan->context, lay_out, plan, &plan->workspace);
        if (status != PL_OUT_OF_MEMORY || plan->slice_rows <= FEWEST_SLICE_ROWS)
            return status;
        plan->slice_rows = aligned(plan->slice_rows / 2);
        plan->partial.capacity /= 2;
    }
}

/* Three rounds take over twice Householder's flops. They win while cuSOLVER is held up by its
 * panels, which on a wider matrix it no longer is; the sooner, the longer the panels are. */
static bool wins_at_any_condition(const pl_dense_shape *shape)
{
    enum { WIDEST_IF_HUGE = 2560, WIDEST = 5632, WIDEST_IF_TALL = 7168, TALL = 4 };
    const double huge_gram_flops = 1.5e12;
    double cols = (double)shape->cols;
    if ((double)shape->rows * cols * cols > huge_gram_flops)
        return shape->cols <= WIDEST_IF_HUGE;
    return shape->cols <= (shape->rows >= TALL * shape->cols ? WIDEST_IF_TALL : WIDEST);
}

static pl_status prepare_kernels(pl_qr_plan *plan)
{
    pl_context *context = plan->context;
    PL_GPU_TRY(pl_report_create(context, &plan->report));
    if (plan->shape.cols <= PL_THIN_COLS)
        return pl_workspace_create(context, lay_out_thin, plan, &plan->workspace);

    cublasHandle_t blas = NULL;
    if (plan->shape.cols >= PL_CUBLAS_GRAM_COLS)
        PL_GPU_TRY(pl_cublas(context, PL_HOST_MEMORY, &blas));
    PL_GPU_TRY(pl_report_create(context, &plan->state.findings));
    PL_GPU_TRY(pl_products_prepare(context));
    PL_GPU_TRY(pl_orthogonalize_prepare(context, &plan->state));
    PL_GPU_TRY(pl_refine_prepare(context, &plan->a, &plan->state));
    return allocate(plan);
}

/* Leaves no plan behind if it fails. */
static pl_status prepare_library(pl_qr_plan *plan)
{
    pl_status status = pl_vendor_qr.create(plan->context, &plan->shape, &plan->library);
    if (status != PL_OK && plan->library) {
        pl_vendor_qr.destroy(plan->library);
        plan->library = NULL;
    }
    return status;
}

static pl_status create(pl_context *context, const pl_dense_shape *shape, void **self)
{
    bool ours = false;
    PL_GPU_TRY(pl_choose_kernels(context, "qr", "gram", wins_at_any_condition(shape), &ours));
    pl_qr_plan *plan = *self = calloc(1, sizeof *plan);
    if (!plan)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for a plan");
    plan->context = context;
    plan->shape = *shape;
    plan->a = (pl_operand){NULL, shape->rows, shape->cols, 0, shape->precision, NULL};
    plan->state.n = (int)shape->cols;
    plan->state.stride = aligned(shape->cols);
    if (shape->cols == 0)
        return PL_OK;

    /* Each takes what the other has no room for; only ours takes more than 2^31 entries. */
    pl_status status = ours ? prepare_kernels(plan) : prepare_library(plan);
    if (status == PL_OUT_OF_MEMORY || status == PL_UNSUPPORTED) {
        pl_status other = ours ? prepare_library(plan) : prepare_kernels(plan);
        status =
            other == PL_UNSUPPORTED ? pl_fail(context, status, "no room on the GPU for qr") : other;
    }
    return status;
}

static pl_status factorize(void *self, void *a, int64_t lda)
{
    pl_qr_plan *plan = self;
    if (plan->library)
        return pl_vendor_qr.factorize(plan->library, a, lda);
    return pl_tuned_qr_factorize(plan, a, lda);
}

static pl_status solve(void *self, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    pl_qr_plan *plan = self;
    if (plan->library)
        return pl_vendor_qr.solve(plan->library, count, b, ldb, x, ldx);
    return pl_tuned_qr_solve(plan, count, b, ldb, x, ldx);
}

static pl_status wait_for(void *self, pl_outcome *outcome)
{
    pl_qr_plan *plan = self;
    if (plan->library)
        return pl_vendor_qr.wait(plan->library, outcome);
    return pl_gpu_wait(plan->context, plan->report, outcome);
}

static void destroy(void *self)
{
    pl_qr_plan *plan = self;
    if (plan->library)
        pl_vendor_qr.destroy(plan->library);
    pl_report_destroy(plan->context, plan->report);
    pl_report_destroy(plan->context, plan->state.findings);
    pl_release(plan->context, plan->workspace);
    free(plan);
}

const pl_dense_ops pl_tuned_qr = {create, factorize, solve, wait_for, destroy};
