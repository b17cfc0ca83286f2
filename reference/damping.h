/* The reference's own rule for damping. */
#ifndef PL_REFERENCE_DAMPING_H
#define PL_REFERENCE_DAMPING_H

#include <plumbline/views.h>

#include <math.h>

/* What is added to this entry of the diagonal of J'J. */
static inline double pl_reference_damping(pl_damping damping, double diagonal)
{
    double clamped = fmin(fmax(diagonal, PL_MIN_DAMPING_DIAGONAL), PL_MAX_DAMPING_DIAGONAL);
    return damping.lambda * (damping.kind == PL_DAMP_DIAGONAL ? clamped : 1);
}

#endif
