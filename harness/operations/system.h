/* The reference's answer for a block system, and the verdict on a solver's: pcg and block-schur. */
#ifndef PL_HARNESS_SYSTEM_H
#define PL_HARNESS_SYSTEM_H

#include "harness/operations/iterative.h"
#include "reference/block_errors.h"

typedef struct pl_system_answer {
    pl_pcg_options options;
    pl_block_system *system;
    bool has_blocks; /* whether the diagonal blocks have factors, so that norms exist */
    double *exact;   /* CHOLMOD's, refined; NULL if the system is too large or not definite */
    pl_outcome jacobi;
} pl_system_answer;

/* Given the options and the system, fills in the rest, and what the task expects. */
void pl_system_consult(pl_task *task, pl_system_answer *answer);
void pl_system_answer_free(pl_system_answer *answer);

/* damping is NULL for a system without. */
void pl_system_judge(const pl_run *run, const pl_system_answer *answer, const pl_damping *damping,
                     const double *x, pl_verdict *verdict);

#endif
