/* Finds the preconditioner in as many rounds as the matrix turns out to need.
 *
 * Take A's columns to be of unit norm. Rounds with shifts s1, s2, ... leave P P' close to the
 * inverse of A'A + s1 s2 ... I, so each reaches singular values about 10^7 times smaller than the
 * last. The norm of P tells whether any are left, and how fast a solve will converge. */
#include "solvers/shared/rank.h"
#include "solvers/tuned/qr/plan.h"
#include "solvers/vendor/vendor.h"

#include <math.h>

#define ROUNDOFF 0x1p-53

/* The estimate of rounding's part is a bound that passes this only close to the rank limit. */
#define WORST_CONTRACTION 0.3

/* Rounding in A'r moves x by about u |P|^2 |r|. Below this share of |r| that never matters. */
#define HARMLESS_NOISE 1e-2

enum {
    SPARE_SHIFT = 64, /* in roundoffs, beyond one for each column: covers the Gram matrix's error */
    SHIFT_GROWTH = 16, /* after a bad pivot */
    MOST_ATTEMPTS = 6,
    MOST_ROUNDS = 8,  /* three reach past the rank limit, unless the shift has had to grow */
    TARGET_ERROR = 8, /* in roundoffs of the plan's precision */
};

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

static pl_status read_findings(const pl_qr_plan *plan, pl_outcome *outcome)
{
    pl_outcome ignored;
    return pl_gpu_wait(plan->context, plan->state.findings, outcome ? outcome : &ignored);
}

/* The Frobenius norms of P and A, which is sqrt(n), usually clear a matrix at no cost. */
static pl_status check_rank(const pl_qr_plan *plan, double norm)
{
    if (!pl_rank_deficient(1 / norm, sqrt(plan->state.n), pl_roundoff(plan->shape.precision)))
        return PL_OK;
    PL_GPU_TRY(pl_judge_rank(plan->context, &plan->state, plan->a));
    return read_findings(plan, NULL);
}

static pl_stopping_rule stopping_rule(const pl_qr_plan *plan, double norm, double shift,
                                      double total_shift)
{
    double n = plan->state.n;
    pl_stopping_rule rule = {
        .per_step = total_shift * norm,
        .per_image = 4 * ROUNDOFF * sqrt(n) * norm + shift,
        .target = TARGET_ERROR * pl_roundoff(plan->shape.precision) * sqrt(fmax(1, n / 100)),
        .noisy = ROUNDOFF * norm * norm > HARMLESS_NOISE,
    };
    double first_error = fmin(rule.per_step + rule.per_image, 1);
    double contraction = fmin(rule.per_step * norm + rule.per_image, WORST_CONTRACTION);
    rule.passes = 1 + (int)fmax(0, ceil(log(rule.target / first_error) / log(contraction)));
    return rule;
}

static pl_status run_rounds(pl_qr_plan *plan, double shift)
{
    double total_shift = 1;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        pl_outcome found;
        PL_GPU_TRY(round == 0 ? add_gram(plan, plan->a, true) : form_preconditioned_gram(plan));
        PL_GPU_TRY(pl_orthogonalize(plan->context, &plan->state, round == 0, shift));
        PL_GPU_TRY(read_findings(plan, &found));
        PL_GPU_TRY(check_rank(plan, found.residual));
        total_shift *= shift;
        if (pl_rounds_suffice(total_shift, found.residual)) {
            plan->rule = stopping_rule(plan, found.residual, shift, total_shift);
            return PL_OK;
        }
    }
    return PL_RANK_DEFICIENT;
}

static pl_status run_thin_rounds(pl_qr_plan *plan, double shift)
{
    pl_outcome found;
    PL_GPU_TRY(pl_thin_rounds(plan->context, &plan->state, plan->a, shift, plan->partial));
    PL_GPU_TRY(read_findings(plan, &found));
    double total_shift = 1;
    for (int64_t round = 0; round < found.iterations; round++)
        total_shift *= shift;
    if (!pl_rounds_suffice(total_shift, found.residual))
        return PL_RANK_DEFICIENT;
    PL_GPU_TRY(check_rank(plan, found.residual));
    plan->rule = stopping_rule(plan, found.residual, shift, total_shift);
    return PL_OK;
}

/* PL_NOT_FINITE means only that the squares of some column left the safe range. */
static pl_status find_preconditioner(pl_qr_plan *plan)
{
    double shift = (plan->state.n + SPARE_SHIFT) * ROUNDOFF;
    pl_status status = PL_BREAKDOWN;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && status == PL_BREAKDOWN; attempt++) {
        status = pl_qr_is_thin(plan) ? run_thin_rounds(plan, shift) : run_rounds(plan, shift);
        shift *= SHIFT_GROWTH;
    }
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
