/* How far a solver's answer lies from solving a block system whose blocks are factorised. */
#ifndef PL_REFERENCE_BLOCK_ERRORS_H
#define PL_REFERENCE_BLOCK_ERRORS_H

#include "reference/block_system.h"

/* Both are relative, in the norm of the diagonal blocks' inverses, with the worst variable. */
typedef struct pl_block_residuals {
    pl_measure reduced;    /* of S x = b */
    pl_measure eliminated; /* of the other rows, given the kept part of x, against the whole b */
} pl_block_residuals;

pl_block_residuals pl_block_residuals_of(pl_block_system *system, const double *x);

/* What rounding alone adds to each for a solution near x, in units of roundoff. */
pl_block_residuals pl_block_floors(pl_block_system *system, const double *x);

/* The relative distance in the energy norm of the whole system. */
double pl_block_energy_error(const pl_block_system *system, const double *x, const double *exact);

/* Scales numbers of about unit size into an input on which every entry of the part weighs alike. */
void pl_block_scale_input(const pl_block_system *system, pl_schur_part part, double *in);

/* The relative error of a part: in the norm of M for the preconditioner, else of its inverse. */
pl_measure pl_block_part_error(pl_block_system *system, pl_schur_part part, const double *in,
                               const double *out);

/* How much the worst diagonal block can amplify the rounding of A. */
double pl_block_condition(const pl_block_system *system);

/* The largest share of a kept entry of the undamped diagonal that is left in S; 1 if all are 0. */
double pl_block_survival(const pl_block_system *system, const double *undamped);

#endif
