/* Finds the preconditioner in as many rounds as the matrix turns out to need. */
#include "solvers/tuned/qr/plan.h"
#include "solvers/vendor/vendor.h"

/* Three reach past the rank limit, unless the shift has had to grow. */
enum { MOST_ROUNDS = 8 };

static pl_status add_gram_with_cublas(const pl_qr_plan *plan, pl_operand rows, bool is_first)
{
    const double one = 1;
    const double kept = is_first ? 0 : 1;
    cublasHandle_t blas = NULL;
    PL_GPU_TRY(pl_cublas(plan->context, PL_HOST_MEMORY, &blas));
    PL_CUBLAS_TRY(plan->context, cublasDsyrk_64(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T,
                                                rows.cols, rows.rows, &one, rows.data, rows.stride,
                                                &kept, plan->state.gram, plan->state.stride));
    return PL_OK;
}

static pl_status add_gram(pl_qr_plan *plan, pl_operand rows, bool is_first)
{
    if (rows.cols >= PL_CUBLAS_GRAM_COLS && rows.precision == PL_F64 && !rows.exponent)
        return add_gram_with_cublas(plan, rows, is_first);
    pl_matrix_product product = {
        .left = rows,
        .right = rows,
        .transposed = true,
        .lower = true,
        .update = is_first ? 0 : 1,
        .out = plan->state.gram,
        .stride = plan->state.stride,
    };
    return pl_multiply_matrices(plan->context, &product, plan->partial);
}

static pl_status form_preconditioned_gram(pl_qr_plan *plan)
{
    for (int64_t first = 0; first < plan->a.rows; first += plan->slice_rows) {
        pl_matrix_product product = {
            .left = pl_operand_rows(plan->a, first, plan->slice_rows),
            .right = pl_qr_preconditioner(plan),
            .upper_right = true,
            .out = plan->slice,
            .stride = plan->slice_rows,
        };
        PL_GPU_TRY(pl_multiply_matrices(plan->context, &product, (pl_partial_sums){0}));
        pl_operand q = pl_doubles(plan->slice, product.left.rows, plan->a.cols, plan->slice_rows);
        PL_GPU_TRY(add_gram(plan, q, first == 0));
    }
    return PL_OK;
}

static pl_status read_findings(const pl_qr_plan *plan, double *norm)
{
    pl_outcome outcome = {0};
    pl_status status = pl_gpu_wait(plan->context, plan->state.findings, &outcome);
    if (norm)
        *norm = outcome.residual;
    return status;
}

static pl_status run_rounds(pl_qr_plan *plan, double shift)
{
    const double roundoff = pl_roundoff(plan->shape.precision);
    pl_rounds done = {.shift = shift, .total_shift = 1};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        PL_GPU_TRY(round == 0 ? add_gram(plan, plan->a, true) : form_preconditioned_gram(plan));
        PL_GPU_TRY(pl_orthogonalize(plan->context, &plan->state, round == 0, shift));
        PL_GPU_TRY(read_findings(plan, &done.norm));
        done.total_shift *= shift;
        if (pl_rank_in_doubt(done, plan->state.n, roundoff)) {
            PL_GPU_TRY(pl_judge_rank(plan->context, &plan->state, plan->a));
            PL_GPU_TRY(read_findings(plan, NULL));
        }
        if (pl_rounds_suffice(done)) {
            plan->rule = pl_stopping_rule_after(done, plan->state.n, roundoff);
            return PL_OK;
        }
    }
    return PL_RANK_DEFICIENT;
}

/* PL_NOT_FINITE means only that the squares of some column left the safe range. */
static pl_status find_preconditioner(pl_qr_plan *plan)
{
    double shift = pl_first_shift(plan->state.n);
    pl_status status = PL_BREAKDOWN;
    for (int attempt = 0; attempt < PL_MOST_ATTEMPTS && status == PL_BREAKDOWN; attempt++)
        status = run_rounds(plan, shift * pow(PL_SHIFT_GROWTH, attempt));
    return status;
}

/* Once a finite matrix is scaled, only a zero column can still be out of range. */
static pl_status retry_scaled(pl_qr_plan *plan)
{
    pl_matrix_copy matrix = pl_copy_of(plan->a, plan->state.findings);
    PL_GPU_TRY(pl_copy_matrix(plan->context, &matrix));
    PL_GPU_TRY(read_findings(plan, NULL));
    PL_GPU_TRY(pl_column_exponents(plan->context, &matrix, plan->a_exponent));
    plan->a.exponent = plan->a_exponent;
    pl_status status = find_preconditioner(plan);
    return status == PL_NOT_FINITE ? PL_RANK_DEFICIENT : status;
}

pl_status pl_tuned_qr_factorize(pl_qr_plan *plan, void *a, int64_t lda)
{
    plan->rule.passes = 0;
    if (plan->shape.cols == 0)
        return PL_OK;
    plan->a.data = a;
    plan->a.stride = lda;
    plan->a.exponent = NULL;
    if (plan->thin.factors)
        return pl_thin_factorize(plan->context, plan->thin, plan->a, plan->report);

    pl_status status = find_preconditioner(plan);
    if (status == PL_NOT_FINITE)
        status = retry_scaled(plan);
    if (!pl_status_is_numerical(status))
        return status;
    /* The stream is idle, so the host may write the report. */
    if (plan->report->status == PL_OK)
        plan->report->status = status;
    return PL_OK;
}
