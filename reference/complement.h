/* The Schur complement as a sparse matrix, factorised by CHOLMOD. */
#ifndef PL_REFERENCE_COMPLEMENT_H
#define PL_REFERENCE_COMPLEMENT_H

#include "reference/reduced.h"

typedef struct pl_complement pl_complement;

/* NULL if it is too large to factorise in seconds. The system must outlive it. */
pl_complement *pl_complement_create(pl_reduced *system);

/* Accepts NULL. */
void pl_complement_destroy(pl_complement *complement);

/* Forms S from the system as it is now damped. */
pl_status pl_complement_factorize(pl_complement *complement);

/* The whole step. Each refinement takes a residual in extended precision. */
pl_status pl_complement_solve(pl_complement *complement, int refinements, double *step);

/* out += |S| |x|. */
void pl_complement_add_magnitudes(const pl_complement *complement, const double *x, double *out);

#endif
