/* The steps round a loop of conjugate gradients: block-Jacobi, scaling, and an audit. */
#ifndef PL_BLOCKS_ITERATION_STEPS_H
#define PL_BLOCKS_ITERATION_STEPS_H

#include "solvers/blocks/pivot_steps.h"

/* The inverses of the diagonal blocks. Row i of its block is at inverse[j * size + i] for j below
 * width, padded with zeros, so that neighbouring threads read neighbouring numbers. */
typedef struct pl_jacobi {
    int64_t size;
    int width;
    double *inverse;
    int32_t *first_row; /* of each row's block */
    double *factors;    /* from which the inverses are made */
} pl_jacobi;

typedef struct pl_jacobi_update {
    pl_jacobi jacobi;
    pl_block_matrix matrix;
    uint32_t *fault;
} pl_jacobi_update;

PL_SHARED void pl_step_invert_diagonal(const pl_jacobi_update *job, int64_t variable)
{
    const pl_jacobi *jacobi = &job->jacobi;
    int32_t first = job->matrix.axis.offset[variable];
    int size = pl_size_of(&job->matrix.axis, variable);
    pl_factor_diagonal(&job->matrix, variable, jacobi->factors, job->fault);
    const double *factor = jacobi->factors + pl_pivot_place(&job->matrix.axis, variable);
    for (int i = 0; i < size; i++) {
        jacobi->first_row[first + i] = first;
        for (int j = 0; j < jacobi->width; j++) {
            double sum = 0;
            for (int k = i > j ? i : j; k < size; k++)
                sum += factor[pl_packed(k, i)] * factor[pl_packed(k, j)];
            jacobi->inverse[j * jacobi->size + first + i] = sum;
        }
    }
}

typedef struct pl_jacobi_product {
    pl_jacobi jacobi;
    const double *in;
    double *out;
    const uint32_t *only_after[2]; /* if set, out is left alone unless one of these is a fault */
} pl_jacobi_product;

/* A row of M^-1 (in - less), where `less` may be NULL. */
PL_SHARED double pl_jacobi_row(const pl_jacobi *jacobi, int64_t row, const double *in,
                               const double *less)
{
    int64_t first = jacobi->first_row[row];
    double sum = 0;
    for (int j = 0; j < jacobi->width && first + j < jacobi->size; j++)
        sum += jacobi->inverse[j * jacobi->size + row] *
               (less ? in[first + j] - less[first + j] : in[first + j]);
    return sum;
}

PL_SHARED void pl_step_apply_jacobi(const pl_jacobi_product *job, int64_t row)
{
    if (job->only_after[0] && (*job->only_after[0] & *job->only_after[1]) == PL_NO_FAULT)
        return;
    job->out[row] = pl_jacobi_row(&job->jacobi, row, job->in, NULL);
}

/* Larger than any exponent, so that the largest exponent gives the least word. */
enum { PL_EXPONENT_BIAS = 4096 };

/* Scales b by the power of two that brings b' M^-1 b near 1, and later scales x back. */
typedef struct pl_balancing {
    pl_jacobi jacobi;
    uint32_t *word; /* the bias less the exponent; PL_NO_FAULT for b = 0 */
    double *vector;
    int direction;
} pl_balancing;

PL_SHARED void pl_step_find_scale(const pl_balancing *job, int64_t row)
{
    const pl_jacobi *jacobi = &job->jacobi;
    double inverse = jacobi->inverse[(row - jacobi->first_row[row]) * jacobi->size + row];
    double entry = job->vector[row];
    if (entry != 0 && inverse > 0 && isfinite(entry) && isfinite(inverse))
        pl_keep_least(job->word, PL_EXPONENT_BIAS - ilogb(entry) - ilogb(inverse) / 2);
}

PL_SHARED void pl_step_apply_scale(const pl_balancing *job, int64_t row)
{
    if (*job->word != PL_NO_FAULT)
        job->vector[row] =
            ldexp(job->vector[row], job->direction * (PL_EXPONENT_BIAS - (int)*job->word));
}

/* The loop updates its residual, and never sees what rounding does to a huge x. On a matrix that is
 * singular but for rounding, it can thus converge to an x that solves nothing. */
typedef struct pl_audit {
    pl_jacobi jacobi;
    const double *b;
    double *product;         /* A x */
    double *misfits, *sizes; /* the terms of r' M^-1 r and of b' M^-1 b */
    pl_totals totals;        /* of those two */
    pl_pcg_progress *progress;
    double tolerance;
} pl_audit;

PL_SHARED void pl_step_weigh_misfit(const pl_audit *job, int64_t row)
{
    double residual = job->b[row] - job->product[row];
    job->misfits[row] = residual * pl_jacobi_row(&job->jacobi, row, job->b, job->product);
    job->sizes[row] = job->b[row] * pl_jacobi_row(&job->jacobi, row, job->b, NULL);
}

/* One thread runs this. */
PL_SHARED void pl_step_admit_misfit(const pl_audit *job, int64_t index)
{
    (void)index;
    const double most_rounding = 1e-2; /* ill conditioning excuses no more */
    double misfit = 0, size = 0;
    for (int64_t i = 0; i < job->totals.parts; i++) {
        misfit += job->totals.sums[i];
        size += job->totals.sums[job->totals.parts + i];
    }
    pl_pcg_progress *progress = job->progress;
    if (progress->status != PL_OK || size == 0)
        return;
    progress->residual = sqrt(fabs(misfit) / size);
    if (!(progress->residual <= job->tolerance + most_rounding))
        progress->status = PL_NOT_CONVERGED;
}

#endif
