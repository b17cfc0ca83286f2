/* The steps round a loop of conjugate gradients: block-Jacobi, and scaling the right side. */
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

PL_SHARED void pl_step_apply_jacobi(const pl_jacobi_product *job, int64_t row)
{
    const pl_jacobi *jacobi = &job->jacobi;
    if (job->only_after[0] && (*job->only_after[0] & *job->only_after[1]) == PL_NO_FAULT)
        return;
    int64_t first = jacobi->first_row[row];
    double sum = 0;
    for (int j = 0; j < jacobi->width && first + j < jacobi->size; j++)
        sum += jacobi->inverse[j * jacobi->size + row] * job->in[first + j];
    job->out[row] = sum;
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

#endif
