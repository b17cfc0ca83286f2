/* When elimination has cancelled too many digits for a Schur step to meet its tolerance.
 *
 * If the eliminated variables can absorb all that the kept ones do, as when no point is seen by two
 * cameras, then S and b are only as large as the damping. They are differences of terms that are
 * not, and no residual that is computed from them shows what those terms' rounding has cost. */
#ifndef PL_SOLVERS_CANCELLATION_H
#define PL_SOLVERS_CANCELLATION_H

#include "solvers/shared/portable.h"

#include <plumbline/status.h>
#include <plumbline/views.h>

#include <float.h>
#include <math.h>

/* For an unknown that nothing observes, or a system of such. Larger than any count of bits. */
#define PL_NO_LOSS_KNOWN 0xffffffffU

/* The leading bits that an undamped diagonal entry of J'J loses on its way into S. A system has the
 * least loss of any kept unknown: one that survives makes b large enough to hide the others. */
PL_SHARED uint32_t pl_lost_bits(double whole, double reduced)
{
    if (!(whole > 0))
        return PL_NO_LOSS_KNOWN;
    double ratio = whole / fmax(reduced, whole * DBL_EPSILON);
    return ratio > 1 ? ilogb(ratio) : 0;
}

/* The status of a solve that ended with `status`. Raises the residual to what rounding may hide. */
PL_SHARED pl_status pl_admit_loss(uint32_t lost_bits, double tolerance, pl_status status,
                                  double *residual)
{
    const uint32_t usual_bits = 10; /* a loss below this is ordinary rounding */
    const double roundings = 64;    /* that may add up in the sums of a long track */
    if (status != PL_OK || lost_bits == PL_NO_LOSS_KNOWN || lost_bits < usual_bits)
        return status;
    double hidden = ldexp(roundings * DBL_EPSILON, (int)lost_bits);
    if (hidden <= tolerance)
        return PL_OK;
    *residual = fmax(*residual, hidden);
    return PL_NOT_CONVERGED;
}

#endif
