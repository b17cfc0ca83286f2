/* Preconditioned conjugate gradients on the host, over any operator and preconditioner. */
#include "solvers/shared/host_pcg.h"

#include "solvers/shared/pcg_rules.h"
#include "solvers/shared/reals.h"

enum {
    PARALLEL_LENGTH = 1 << 15, /* shorter vectors are done before other threads have woken */
    SUM_PARTS = 64,            /* fixed, so that the order of a sum is too */
    LANES = 4,
};

static double serial_dot(const double *a, const double *b, int64_t length)
{
    double sums[LANES] = {0};
    int64_t i = 0;
    for (; i + LANES <= length; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < length; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static double dot(const double *a, const double *b, int64_t length)
{
    if (length < PARALLEL_LENGTH)
        return serial_dot(a, b, length);
    double parts[SUM_PARTS];
#pragma omp parallel for
    for (int part = 0; part < SUM_PARTS; part++) {
        int64_t first = length * part / SUM_PARTS;
        parts[part] = serial_dot(a + first, b + first, length * (part + 1) / SUM_PARTS - first);
    }
    double sum = 0;
    for (int part = 0; part < SUM_PARTS; part++)
        sum += parts[part];
    return sum;
}

/* out = a + factor b, where out may be either of them. */
static void add_multiple(const double *a, double factor, const double *b, int64_t length,
                         double *out)
{
#pragma omp parallel for simd if (parallel : length >= PARALLEL_LENGTH)
    for (int64_t i = 0; i < length; i++)
        out[i] = a[i] + factor * b[i];
}

/* Sets z = M^-1 r and returns r' z. */
static double weigh(pl_linear_map inverse, const double *r, int64_t length, double *z)
{
    inverse.apply(inverse.self, r, z);
    return dot(r, z, length);
}

/* The power of two that brings b' M^-1 b near 1, so that no square under- or overflows. */
static double balancing_scale(const pl_pcg_system *system, const double *b, double *z)
{
    system->block_jacobi.apply(system->block_jacobi.self, b, z);
    return ldexp(1, -(pl_scale_exponent(b, system->size) + pl_scale_exponent(z, system->size)) / 2);
}

pl_status pl_host_pcg(const pl_pcg_system *system, const pl_pcg_options *options, const double *b,
                      double *x, pl_outcome *outcome)
{
    int64_t n = system->size;
    double *r = system->work;
    double *p = r + n;
    double *z = p + n; /* A p, then M^-1 r */

    double scale = balancing_scale(system, b, z);
    for (int64_t i = 0; i < n; i++) {
        r[i] = scale * b[i];
        x[i] = 0;
        p[i] = 0;
    }
    double square = weigh(system->block_jacobi, r, n, z);
    pl_pcg_progress progress = pl_pcg_start(options, square);
    double previous = INFINITY; /* so that the first direction is z alone */
    while (progress.running) {
        if (system->preconditioner.apply)
            square = weigh(system->preconditioner, r, n, z);
        add_multiple(z, square / previous, p, n, p);
        previous = square;

        double curvature = weigh(system->matrix, p, n, z);
        if (!pl_pcg_accept_direction(&progress, curvature))
            break;
        double alpha = square / curvature;
        add_multiple(r, -alpha, z, n, r);
        square = weigh(system->block_jacobi, r, n, z);
        if (pl_pcg_accept_residual(&progress, options, square))
            add_multiple(x, alpha, p, n, x);
    }
    for (int64_t i = 0; i < n; i++)
        x[i] /= scale;
    outcome->iterations = progress.iterations;
    outcome->residual = progress.residual;
    return progress.status;
}
