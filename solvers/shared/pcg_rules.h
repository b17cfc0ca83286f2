/* When preconditioned conjugate gradients stop, and why: shared by the host and the device loop.
 *
 *   x = 0, r = b;  pl_pcg_start(r' M^-1 r)
 *   while running:  q = A p;  unless pl_pcg_accept_direction(p' q), stop
 *                   r -= alpha q;  if pl_pcg_accept_residual(r' M^-1 r), x += alpha p
 *
 * x moves last, so a rejected iteration leaves nothing to undo. M is block-Jacobi's. */
#ifndef PL_SOLVERS_PCG_RULES_H
#define PL_SOLVERS_PCG_RULES_H

#include "solvers/shared/portable.h"

#include <plumbline/status.h>
#include <plumbline/views.h>

#include <math.h>

typedef struct pl_pcg_progress {
    double initial_square; /* b' M^-1 b */
    double residual, best; /* relative: that of x, and the least so far */
    int64_t iterations;    /* those that were accepted */
    pl_status status;      /* once it is no longer running */
    bool running;
} pl_pcg_progress;

/* Always false, which is what a rule that ends the loop answers. */
PL_SHARED bool pl_pcg_stop(pl_pcg_progress *progress, pl_status status)
{
    progress->status = status;
    progress->running = false;
    return false;
}

PL_SHARED void pl_pcg_stop_if_done(pl_pcg_progress *progress, const pl_pcg_options *options)
{
    if (progress->residual <= options->tolerance)
        pl_pcg_stop(progress, PL_OK);
    else if (progress->iterations >= options->max_iterations)
        pl_pcg_stop(progress, PL_NOT_CONVERGED);
}

PL_SHARED bool pl_pcg_accept_square(pl_pcg_progress *progress, double square)
{
    if (!isfinite(square))
        return pl_pcg_stop(progress, PL_NOT_FINITE);
    return square >= 0 || pl_pcg_stop(progress, PL_BREAKDOWN);
}

/* b = 0 is solved at once, by x = 0. */
PL_SHARED pl_pcg_progress pl_pcg_start(const pl_pcg_options *options, double square)
{
    double residual = square == 0 ? 0 : 1;
    pl_pcg_progress progress = {square, residual, residual, 0, PL_OK, true};
    if (pl_pcg_accept_square(&progress, square))
        pl_pcg_stop_if_done(&progress, options);
    return progress;
}

PL_SHARED bool pl_pcg_accept_direction(pl_pcg_progress *progress, double curvature)
{
    if (!isfinite(curvature))
        return pl_pcg_stop(progress, PL_NOT_FINITE);
    return curvature > 0 || pl_pcg_stop(progress, PL_BREAKDOWN);
}

/* Whether x should take the step. The loop may have ended either way. */
PL_SHARED bool pl_pcg_accept_residual(pl_pcg_progress *progress, const pl_pcg_options *options,
                                      double square)
{
    if (!pl_pcg_accept_square(progress, square))
        return false;
    double residual = sqrt(square / progress->initial_square);
    if (residual > options->rejection_ratio * progress->best)
        return pl_pcg_stop(progress, PL_DIVERGED);
    progress->residual = residual;
    progress->best = fmin(progress->best, residual);
    progress->iterations++;
    pl_pcg_stop_if_done(progress, options);
    return true;
}

#endif
