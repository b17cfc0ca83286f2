/* The kernels behind the tuned least-squares solver. They compute in double, whatever the input. */
#ifndef PL_SOLVERS_TUNED_QR_KERNELS_H
#define PL_SOLVERS_TUNED_QR_KERNELS_H

#include "solvers/gpu/runtime.h"
#include "solvers/tuned/qr/rules.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A column-major matrix that a kernel reads. */
typedef struct pl_operand {
    const void *data;
    int64_t rows, cols, stride;
    pl_precision precision;
    const int32_t *exponent; /* each column is read as divided by 2 to this power; may be NULL */
} pl_operand;

static inline pl_operand pl_operand_rows(pl_operand matrix, int64_t first, int64_t most)
{
    matrix.data = (const char *)matrix.data + first * (int64_t)pl_real_size(matrix.precision);
    matrix.rows = matrix.rows - first < most ? matrix.rows - first : most;
    return matrix;
}

/* out = left right, or left' right. */
typedef struct pl_matrix_product {
    pl_operand left, right;
    bool transposed;  /* left is */
    bool upper_right; /* right is upper triangular, with its zeros stored */
    bool lower;       /* only the lower triangle of out is wanted */
    int update;       /* 0 to overwrite out, 1 to add to it, -1 to subtract from it */
    double *out;
    int64_t stride;
} pl_matrix_product;

/* Room for partial sums, which lets a small result with long sums occupy the whole device. */
typedef struct pl_partial_sums {
    double *values;
    int64_t capacity;
} pl_partial_sums;

pl_status pl_products_prepare(pl_context *context);

/* The capacity, within a fixed bound, that serves a product of this shape best. */
int64_t pl_partial_sums_wanted(pl_context *context, const pl_matrix_product *product);

pl_status pl_multiply_matrices(pl_context *context, const pl_matrix_product *product,
                               pl_partial_sums partial);

/* An upper triangular P that makes the columns of A P orthonormal, and its scratch arrays. */
typedef struct pl_preconditioner_state {
    int n;
    int64_t stride;
    double *p, *gram;
    double *weight; /* the squared norms of A's columns */
    int factor_blocks, vector_blocks;
    double *block_sums;  /* one for each block of either kind */
    double *gradients;   /* n for each vector block, or right-hand side */
    double *x, *g, *y;   /* n for each right-hand side */
    bool *settled;       /* one for each right-hand side */
    pl_report *findings; /* read by the host between rounds */
} pl_preconditioner_state;

/* Each sets the size of its kernels' grid, all of whose blocks run at once. */
pl_status pl_orthogonalize_prepare(pl_context *context, pl_preconditioner_state *state);
pl_status pl_refine_prepare(pl_context *context, const pl_operand *a,
                            pl_preconditioner_state *state);

/* Given (A P)'(A P) in `gram`, divides P by the Cholesky factor of that plus shift I. The first
 * round starts from the P that normalises A's columns, but is given plain A'A.
 *
 * The findings get PL_NOT_FINITE if the first round's columns need scaling, or else PL_BREAKDOWN
 * for a bad pivot, and as their residual the Frobenius norm that P has for unit columns of A. */
pl_status pl_orthogonalize(pl_context *context, const pl_preconditioner_state *state, bool first,
                           double shift);

/* The findings get PL_RANK_DEFICIENT if A fails the rank rule, as far as P shows. */
pl_status pl_judge_rank(pl_context *context, const pl_preconditioner_state *state, pl_operand a);

/* Where solutions go, in A's precision. */
typedef struct pl_solution {
    void *x;
    int64_t stride;
    pl_report *report; /* gets PL_NOT_FINITE if they are not */
} pl_solution;

/* Solves by steps of x += P P' A' (b - A x) from zero, in one kernel. One right-hand side has the
 * whole device; several have a block each, which suits only a small A. */
pl_status pl_refine(pl_context *context, const pl_preconditioner_state *state, pl_operand a,
                    pl_operand b, pl_stopping_rule rule, pl_solution solution);

/* Brings right-hand sides into scaled doubles. */
pl_status pl_widen_operand(pl_context *context, pl_operand from, double *to, int64_t stride);

/* Ends a pass, counted from 1, for several right-hand sides: state->g holds the steps, and state->y
 * their images. A solution that meets the rule is delivered, and stays as it is from then on.
 * `unsettled`, unless NULL, gets PL_NOT_CONVERGED if any is left. */
typedef struct pl_pass_end {
    pl_operand a, b;
    pl_stopping_rule rule;
    int pass;
    pl_solution solution;
    pl_report *unsettled;
} pl_pass_end;

pl_status pl_take_steps(pl_context *context, const pl_preconditioner_state *state, pl_pass_end end);

/* Up to this many columns, one launch factorises and one solves, for any number of right-hand
 * sides. They use none of the above but the operands and the solution. */
enum { PL_THIN_COLS = 16 };

typedef struct pl_thin_factors {
    double p[PL_THIN_COLS][PL_THIN_COLS];
    double weight[PL_THIN_COLS];
    int32_t exponent[PL_THIN_COLS];
    pl_stopping_rule rule; /* of no passes, after a failure */
} pl_thin_factors;

typedef struct pl_thin_plan {
    pl_thin_factors *factors;
    double *room; /* for the sums that blocks exchange */
} pl_thin_plan;

void pl_thin_lay_out(pl_context *context, pl_thin_plan *plan, pl_layout *layout);
pl_status pl_thin_factorize(pl_context *context, pl_thin_plan plan, pl_operand a,
                            pl_report *report);
pl_status pl_thin_solve(pl_context *context, pl_thin_plan plan, pl_operand a, pl_operand b,
                        pl_solution solution);

#ifdef __cplusplus
}
#endif
#endif
