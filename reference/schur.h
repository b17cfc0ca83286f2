/* The reference's answer for one damped step of a scene, and the errors of anyone else's. */
#ifndef PL_REFERENCE_SCHUR_H
#define PL_REFERENCE_SCHUR_H

#include "reference/reduced.h"

#include <plumbline/solver.h>

/* CHOLMOD on the Schur complement; PCG where block-Jacobi is asked for. */
extern const pl_schur_ops pl_reference_schur;

typedef struct pl_schur_answer {
    pl_status status; /* unless PL_OK, there is nothing to measure against */
    pl_reduced *system;
    double *rhs;
    double *step;       /* CHOLMOD's, refined; NULL until pl_schur_answer_solve finds it */
    double *magnitudes; /* |S| |x| for that step */
    /* How much the worst block of V, and of M, can amplify the rounding of J'J. */
    double point_condition, camera_condition;
} pl_schur_answer;

pl_schur_answer pl_schur_answer_create(const pl_scene *scene, pl_damping damping);

/* Adds CHOLMOD's step to an answer whose status is PL_OK, if S allows. */
void pl_schur_answer_solve(pl_schur_answer *answer);

void pl_schur_answer_free(pl_schur_answer *answer);

/* The pivot that every solver must name, where a block has no factor; 0 if rounding decides. */
int64_t pl_schur_certain_pivot(const pl_schur_answer *answer);

/* The largest share of a diagonal entry of the cameras' J'J that is left in S; 1 if none has any.
 */
double pl_schur_survival(const pl_schur_answer *answer);

/* The relative residual of S x = b in the block-Jacobi norm, with the worst camera. */
pl_measure pl_schur_residual(const pl_schur_answer *answer, const double *step);

/* The same for the points' rows, given the step's cameras, with the worst point. */
pl_measure pl_schur_point_residual(const pl_schur_answer *answer, const double *step);

/* What rounding alone adds to those two, in units of roundoff. Only where CHOLMOD gave no step do
 * they depend on the one given, and are then no larger than its backward error allows. */
double pl_schur_floor(const pl_schur_answer *answer, const double *step);
double pl_schur_point_floor(const pl_schur_answer *answer, const double *step);

/* The relative distance from CHOLMOD's step, in the energy norm of the whole system. */
double pl_schur_energy_error(const pl_schur_answer *answer, const double *step);

/* The largest entry of the step that belongs to a camera or point without observations. */
pl_measure pl_schur_idle_motion(const pl_schur_answer *answer, const double *step);

/* Scales numbers of about unit size into an input on which every entry of the part weighs alike. */
void pl_schur_scale_input(const pl_schur_answer *answer, pl_schur_part part, double *in);

/* The relative error of a part, with the worst camera: in the norm of M for the preconditioner,
 * else in that of its inverse. */
pl_measure pl_schur_part_error(const pl_schur_answer *answer, pl_schur_part part, const double *in,
                               const double *out);

#endif
