/* The tuned least-squares solver. docs/solvers.md has the method.
 *
 * `factorize` finds an upper triangular P that makes A P nearly orthonormal, by rounds of shifted
 * Cholesky QR. `solve` repeats x += P P' A' (b - A x). Neither writes to A, and Q is never kept. */
#ifndef PL_SOLVERS_TUNED_QR_PLAN_H
#define PL_SOLVERS_TUNED_QR_PLAN_H

#include "solvers/gpu/matrix.h"
#include "solvers/tuned/qr/kernels.h"

/* From this many columns on, cuBLAS forms a Gram matrix of plain doubles sooner than we do. */
enum { PL_CUBLAS_GRAM_COLS = 1536 };

typedef struct pl_qr_plan {
    pl_context *context;
    pl_dense_shape shape;
    pl_report *report;
    void *workspace;
    void *library; /* cuSOLVER's plan, if that does the work */

    pl_operand a;
    pl_thin_plan thin; /* if that has factors, the rest is unused */

    pl_preconditioner_state state;
    pl_stopping_rule rule; /* of no passes, after a failed factorisation */

    double *slice; /* some rows of A P, or of the residuals */
    int64_t slice_rows;
    pl_partial_sums partial;
    int32_t *a_exponent, *b_exponent;
} pl_qr_plan;

pl_status pl_tuned_qr_factorize(pl_qr_plan *plan, void *a, int64_t lda);
pl_status pl_tuned_qr_solve(pl_qr_plan *plan, int64_t count, const void *b, int64_t ldb, void *x,
                            int64_t ldx);

static inline pl_operand pl_doubles(const double *values, int64_t rows, int64_t cols,
                                    int64_t stride)
{
    return (pl_operand){values, rows, cols, stride, PL_F64, NULL};
}

static inline pl_operand pl_qr_preconditioner(const pl_qr_plan *plan)
{
    return pl_doubles(plan->state.p, plan->state.n, plan->state.n, plan->state.stride);
}

/* The operand as matrix.h's checks take it. */
static inline pl_matrix_copy pl_copy_of(pl_operand matrix, pl_report *report)
{
    return (pl_matrix_copy){
        .precision = matrix.precision,
        .rows = matrix.rows,
        .cols = matrix.cols,
        .from = matrix.data,
        .from_stride = matrix.stride,
        .report = report,
    };
}

#endif
