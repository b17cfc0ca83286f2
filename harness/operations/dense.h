/* What the cholesky and qr operations share. */
#ifndef PL_HARNESS_OPERATIONS_DENSE_H
#define PL_HARNESS_OPERATIONS_DENSE_H

#include "harness/operation.h"
#include "reference/qr.h"

/* A factorisation of more flops than this is too slow for the reference. */
#define PL_MOST_REFERENCE_FLOPS 1e12

/* The rows that both operations have in their tables of parameters. */
#define PL_DENSE_PARAMETERS                                                                        \
    {"rhs", NULL, 1, 1 << 16, true, "right-hand sides"},                                           \
        {"side", NULL, 1, 1 << 16, true, "which of them is nan, inf or huge (the last)"},          \
        {"spare", NULL, 0, 1 << 16, true, "further right-hand sides that the plan has room for"},  \
        {"pad", NULL, 0, 1 << 16, true, "elements between one column and the next"},               \
        {"padded", "a|b|x", 0, 0, false, "the only array that has this padding (all three)"},      \
    {                                                                                              \
        "overwrite", "yes|no", 0, 0, false, "whether the solver may overwrite the matrix"          \
    }

enum { PL_DENSE_A, PL_DENSE_B, PL_DENSE_X };

/* The task's data. */
typedef struct pl_dense_task {
    const pl_dense *a;
    pl_dense b;
    bool own_rhs;    /* b is the problem's, so its known solution applies */
    bool was_sparse; /* the problem came as a sparse matrix */
    pl_dense answer; /* the reference's; no values if it has none */

    double *masked_a; /* cholesky: A with a poisoned upper triangle */
    pl_qr_factor *qr; /* qr: unless it is too large */
    double *slack;    /* qr: see pl_forward_error */
} pl_dense_task;

/* Whether the problem is a matrix with rows >= cols >= 1 that is small enough to hold in full. */
bool pl_dense_suits(const pl_problem *problem);

/* Makes the matrix dense, and starts the task's data. */
bool pl_dense_start(pl_task *task, pl_error *error);

/* Declares the arrays, with the problem's own right-hand side or else a new one: A x for a random
 * x with x[j] * weights[j] of even size, plus as much noise if it is to be inconsistent. Input that
 * is not finite becomes the expected failure. */
void pl_dense_declare(pl_task *task, const pl_extended *weights, bool inconsistent);

/* Whether the reference, once task->flops is known, would take seconds over the runs that time it.
 */
bool pl_dense_too_slow_to_time(const pl_task *task);

/* Keeps the reference's answer if its solve ended well, and the precision can hold it. */
void pl_dense_accept_answer(pl_task *task, pl_status status);

void pl_dense_release(pl_task *task);

pl_dense_shape pl_dense_shape_of(const pl_task *task);
pl_status pl_dense_values(pl_run *run);
pl_status pl_dense_solve(pl_run *run);

pl_dense pl_dense_solution(const pl_run *run);

/* Records a measure, with the place of its worst entry. */
void pl_dense_measure(pl_verdict *verdict, const char *name, pl_measure measure, double limit);

/* Compares the solution with the reference's, and with the problem's own, where they exist. */
void pl_dense_judge_forward(const pl_run *run, pl_verdict *verdict);

#endif
