/* What the operations that damp or iterate share: their parameters, and the verdict on a solve. */
#ifndef PL_HARNESS_ITERATIVE_H
#define PL_HARNESS_ITERATIVE_H

#include "harness/operation.h"
#include "reference/numbers.h"

/* clang-format off */
#define PL_DAMPING_PARAMETERS \
    {"lambda", NULL, 0, 1e32, false, "the damping (1e-4)"}, \
    {"damping", "diagonal|identity", 0, 0, false, "what lambda multiplies (diagonal)"}, \
    {"redamp", "no|yes|zero", 0, 0, false, "uses another damping first, or none, which may fail"}

#define PL_PCG_PARAMETERS \
    {"tolerance", NULL, 1e-14, 0.9, false, "on the relative residual (1e-8; f32: 1e-4)"}, \
    {"iterations", NULL, 0, 1e6, true, "the iteration limit; implies jacobi"}, \
    {"rejection", NULL, 1, 1e300, false, "the rejection ratio; implies jacobi"}, \
    {"preconditioner", "auto|jacobi", 0, 0, false, "auto may be a direct method (auto)"}
/* clang-format on */

/* Values of the parameter `invalid` that the two readers below act on. */
#define PL_INVALID_DAMPING "lambda|nan-lambda|damping"
#define PL_INVALID_PCG "tolerance|iterations|preconditioner"

enum { PL_SCHUR_PARTS = 3 };
extern const char *const pl_part_names[PL_SCHUR_PARTS];

pl_damping pl_read_damping(const pl_spec *spec);
pl_pcg_options pl_read_pcg_options(const pl_task *task);

/* A damping of the other kind and another size. */
pl_damping pl_other_damping(pl_damping damping);

/* Ends a Schur step's values step, as the parameters `redamp` and `invalid` say. */
pl_status pl_damp_for_step(pl_run *run, pl_damping damping, void *step);

/* For a step with a block that has no factor. A pivot of 0 cannot be judged, and skips the case. */
void pl_expect_pivot(pl_task *task, int64_t pivot);

/* Random numbers of about unit size, as a new array. */
double *pl_random_vector(const pl_task *task, const char *use, int64_t size);

/* Declares a part's input, which it rounds, and its output, at first_in + part and then
 * PL_SCHUR_PARTS further on. */
void pl_declare_part(pl_task *task, int first_in, pl_schur_part part, int64_t size, double *in);
pl_status pl_probe_parts(pl_run *run, int first_in);

/* The residual of a solve, as the reference finds it. */
typedef struct pl_iterate {
    const pl_pcg_options *options;
    pl_outcome jacobi; /* of the reference's PCG, where block-Jacobi is asked for */
    pl_measure residual;
    double floor;      /* what rounding alone adds to it, in units of roundoff */
    const char *block; /* what residual.row counts */
} pl_iterate;

/* The limit on a recomputed residual, with the floor in units of roundoff. */
double pl_residual_limit(pl_precision precision, double tolerance, double floor);

/* Judges the residual, the solver's own report of it and, with block-Jacobi, the iterations. */
void pl_judge_iterate(const pl_run *run, pl_iterate iterate, pl_verdict *verdict);

/* Where `exact` is NULL the floor comes from the solver's own answer, and a wild one must not raise
 * it past the tolerance. */
double pl_bounded_floor(const pl_task *task, const pl_pcg_options *options, const double *exact,
                        double floor);

/* The limit for what is computed directly, which a looser tolerance for PCG does not excuse. */
double pl_direct_limit(const pl_task *task, double amplification);

/* What a preconditioner may be off by beyond that, if it inverts blocks of this condition. */
double pl_preconditioner_allowance(const pl_task *task, double condition);

/* The limit on the error in the energy norm; 0 where the system's condition, which has no bound,
 * would decide it. damping is NULL for an undamped system. */
double pl_energy_limit(const pl_task *task, const pl_damping *damping,
                       const pl_pcg_options *options);

/* Lets a solver give up if so little of J'J survives elimination that doubles may miss the
 * tolerance. */
void pl_allow_for_cancellation(pl_task *task, const pl_pcg_options *options, double survival);

#endif
