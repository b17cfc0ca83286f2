/* The steps that find how many digits an elimination has cancelled, and admit it after a solve. */
#ifndef PL_BLOCKS_CANCELLATION_STEPS_H
#define PL_BLOCKS_CANCELLATION_STEPS_H

#include "solvers/blocks/hessian_steps.h"
#include "solvers/shared/cancellation.h"

typedef struct pl_cancellation {
    pl_hessian hessian;
    pl_block_matrix reduced; /* has the diagonal blocks of S, for the first variables */
    pl_damping damping;
    uint32_t *lost_bits;
    double tolerance;
    pl_pcg_progress *progress;
} pl_cancellation;

/* The damping is taken off again, so an entry that is far smaller than it tells nothing. */
PL_SHARED void pl_step_find_loss(const pl_cancellation *job, int64_t variable)
{
    if (pl_variable_is_fixed(&job->hessian, variable))
        return;
    int size = pl_size_of(&job->reduced.axis, variable);
    const double *block =
        (const double *)job->reduced.values + pl_diagonal_place(&job->reduced, variable);
    for (int i = 0; i < size; i++) {
        double whole = job->hessian.diagonal[job->reduced.axis.offset[variable] + i];
        double damping = pl_damping_term(job->damping, whole) * (1 - 4 * DBL_EPSILON);
        if (whole > 0x1p-40 * damping)
            pl_keep_least(job->lost_bits, pl_lost_bits(whole, block[i * (size + 1)] - damping));
    }
}

/* One thread runs this. */
PL_SHARED void pl_step_admit_loss(const pl_cancellation *job, int64_t index)
{
    (void)index;
    pl_pcg_progress *progress = job->progress;
    progress->status =
        pl_admit_loss(*job->lost_bits, job->tolerance, progress->status, &progress->residual);
}

#endif
