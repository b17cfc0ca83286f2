/* Robust losses, applied by reweighting: a factor's residual and Jacobian are both multiplied by
 * the root of its weight. */
#ifndef PL_SOLVERS_LOSS_H
#define PL_SOLVERS_LOSS_H

#include "solvers/shared/portable.h"

#include <plumbline/nonlinear.h>

#include <math.h>

/* Twice what a factor with this squared error adds to the cost. */
PL_GENERIC real pl_loss_value(pl_loss loss, real square)
{
    real scale = (real)loss.scale;
    if (loss.kind == PL_LOSS_CAUCHY)
        return scale * scale * log1p(square / (scale * scale));
    if (loss.kind == PL_LOSS_HUBER && square > scale * scale)
        return scale * (2 * sqrt(square) - scale);
    return square;
}

/* Its derivative. */
PL_GENERIC real pl_loss_weight(pl_loss loss, real square)
{
    real scale = (real)loss.scale;
    if (loss.kind == PL_LOSS_CAUCHY)
        return 1 / (1 + square / (scale * scale));
    if (loss.kind == PL_LOSS_HUBER && square > scale * scale)
        return scale / sqrt(square);
    return 1;
}

#endif
