/* The reference's block-Jacobi conjugate gradients. */
#include "reference/pcg.h"

#include "common/memory.h"
#include "reference/numbers.h"

#include <stdlib.h>

static pl_extended dot(int64_t size, const double *x, const double *y)
{
    pl_extended sum = 0;
    for (int64_t i = 0; i < size; i++)
        sum += (pl_extended)x[i] * y[i];
    return sum;
}

/* out = x + scale y. */
static void add_scaled(int64_t size, const double *x, pl_extended scale, const double *y,
                       double *out)
{
    for (int64_t i = 0; i < size; i++)
        out[i] = (double)(x[i] + scale * y[i]);
}

/* `work` has room for three vectors, and starts with b. x moves only once its residual has been
 * accepted. */
static pl_status iterate(pl_reference_operator system, const pl_pcg_options *options, double *work,
                         double *x, pl_outcome *outcome)
{
    int64_t n = system.size;
    double *residual = work, *direction = work + n, *image = work + 2 * n;
    system.precondition(system.self, residual, direction);
    pl_extended square = dot(n, residual, direction), first_square = square;
    double best = outcome->residual = pl_ratio(square, first_square);
    for (; !(outcome->residual <= options->tolerance); outcome->iterations++) {
        if (outcome->iterations == options->max_iterations)
            return PL_NOT_CONVERGED;
        system.multiply(system.self, direction, image);
        pl_extended curvature = dot(n, direction, image);
        if (!(curvature > 0))
            return PL_BREAKDOWN;
        pl_extended length = square / curvature;
        add_scaled(n, residual, -length, image, residual);
        system.precondition(system.self, residual, image);
        pl_extended next_square = dot(n, residual, image);
        double relative = sqrt(pl_ratio(next_square, first_square));
        if (relative > options->rejection_ratio * best)
            return PL_DIVERGED;
        add_scaled(n, x, length, direction, x);
        add_scaled(n, image, next_square / square, direction, direction);
        square = next_square;
        outcome->residual = relative;
        best = fmin(best, relative);
    }
    return PL_OK;
}

pl_status pl_reference_pcg(pl_reference_operator system, const pl_pcg_options *options,
                           const double *b, double *x, pl_outcome *outcome)
{
    double *work = pl_zeroed(system.size, 3 * sizeof(double));
    for (int64_t i = 0; i < system.size; i++) {
        work[i] = b[i];
        x[i] = 0;
    }
    *outcome = (pl_outcome){0};
    pl_status status = iterate(system, options, work, x, outcome);
    free(work);
    return status;
}
