/* An operation as the harness sees it. Each file in operations/ fills one pl_operation; uploads,
 * traps, repeats and timing are the trial's business, and the same for all. */
#ifndef PL_HARNESS_OPERATION_H
#define PL_HARNESS_OPERATION_H

#include "harness/verdict.h"
#include "problems/problem.h"
#include "problems/spec.h"

#include <plumbline/plumbline.h>

enum { PL_MAX_ARRAYS = 24 };

typedef enum pl_role {
    PL_PATTERN, /* int32 indices that the solver reads */
    PL_VALUES,  /* reals that the values step reads; rehearsals scale or spoil them */
    PL_INPUT,   /* reals that the solve step reads */
    PL_OUTPUT,  /* reals that it writes; poisoned before each run */
    PL_UPDATED, /* reals that it reads and writes; restored before each run */
    PL_PROBED,  /* reals that only the probe writes; poisoned before it */
} pl_role;

/* A column-major array that each trial gives its solver, in the case's precision, between guards.
 */
typedef struct pl_array {
    const char *name;
    pl_role role;
    int64_t rows, cols; /* a vector has one column */
    int64_t padding;    /* poisoned elements after each column */
    const void *data;   /* unpadded doubles or indices, already rounded; NULL for an output */
    bool may_overwrite; /* for PL_VALUES: restored before each run, not checked for changes */
    size_t index_size;  /* for PL_PROBED: 4 or 8 if it holds indices, not reals */
} pl_array;

/* What every solver of one operation, precision and problem shares. */
typedef struct pl_task {
    const struct pl_operation *operation;
    pl_precision precision;
    pl_spec spec;
    uint64_t seed;       /* the run's; derive keys from it with pl_random_key */
    pl_problem *problem; /* the task's own copy, rounded to the precision */

    /* Filled by prepare. */
    void *data;                     /* the operation's inputs and reference answers */
    pl_array arrays[PL_MAX_ARRAYS]; /* indexed as the operation likes; unused ones have no name */
    pl_status expected;             /* how a run must end; judge is called if it does */
    bool may_refuse;                /* any numerical failure passes too */
    int64_t pivot;                  /* that "not positive definite" must name, or 0 */
    const char *skip;               /* why the case cannot be judged, or NULL */
    const char *note;               /* for the record, such as a weaker basis for the verdict */
    bool reference_too_slow;        /* the reference solver sits this one out */
    const char *reference_skip;     /* another reason why it does, or NULL */
    double size;                    /* orders the problems of a family, and is the plots' x axis */
    double condition;               /* 0 if not known */
    double flops, bytes;            /* the least work of the headline; 0 if not known */
} pl_task;

static inline void pl_declare_vector(pl_task *task, int index, const char *name, pl_role role,
                                     int64_t size, const void *data)
{
    task->arrays[index] =
        (pl_array){.name = name, .role = role, .rows = size, .cols = 1, .data = data};
}

/* One solver at work on a task. */
typedef struct pl_run {
    const pl_task *task;
    pl_context *context;
    pl_plan *plan;
    void *state;                /* the operation's own, if structure sets it; released with free */
    void *array[PL_MAX_ARRAYS]; /* the task's arrays, in the solver's memory */
    pl_status status;           /* how the last run ended */
    pl_outcome outcome;         /* and what pl_wait said of it */
    double *result[PL_MAX_ARRAYS]; /* for judge: the written arrays, widened and unpadded */
    double replayed_seconds; /* if solve only replayed the reference's run in prepare: its time */
} pl_run;

typedef enum pl_headline {
    PL_TIME_VALUES_TO_STATUS, /* values, solve and wait */
    PL_TIME_SOLVE,            /* the solve step alone */
    /* The solve step does everything, allocation included, from arrays in host memory. */
    PL_TIME_WHOLE_CALL,
} pl_headline;

typedef struct pl_operation {
    const char *name;
    const pl_parameter *parameters;
    pl_headline headline;

    bool (*offered_by)(const pl_solver *solver);
    /* Whether the operation should run on a problem that the user named without an operation. */
    bool (*suits)(const pl_problem *problem);

    /* Builds the inputs and computes the references, once for all solvers. A problem of the wrong
     * kind or shape is a usage error. release also follows a failed prepare. */
    bool (*prepare)(pl_task *task, pl_error *error);
    void (*release)(pl_task *task);

    /* The three steps. structure sets run->plan; the trial calls pl_wait after solve. */
    pl_status (*structure)(pl_run *run);
    pl_status (*values)(pl_run *run);
    pl_status (*solve)(pl_run *run);

    /* Optional, untimed, after a run that ended in PL_OK: further calls that fill the PL_PROBED
     * arrays, and their pl_wait. With PL_UNSUPPORTED, judge finds those results NULL. */
    pl_status (*probe)(pl_run *run);

    /* Measures a run that ended with the expected status. */
    void (*judge)(const pl_run *run, pl_verdict *verdict);

    /* Optional: adds what a timed run has left in its state to the case's row in the record. */
    void (*annotate)(const pl_run *run, json_t *row);
} pl_operation;

extern const pl_operation pl_cholesky_operation, pl_qr_operation, pl_spmv_operation,
    pl_spmv_t_operation, pl_normal_operation, pl_schur_operation, pl_hessian_operation,
    pl_block_schur_operation, pl_pcg_operation, pl_optimize_operation;

/* Ended by NULL. */
extern const pl_operation *const pl_operations[];

/* NULL if there is none of that name. */
const pl_operation *pl_find_operation(const char *name);

#endif
