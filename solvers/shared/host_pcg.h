/* Preconditioned conjugate gradients on the host, over any operator and preconditioner. */
#ifndef PL_SOLVERS_HOST_PCG_H
#define PL_SOLVERS_HOST_PCG_H

#include <plumbline/status.h>
#include <plumbline/views.h>

enum { PL_PCG_WORK_VECTORS = 3 };

/* out = A in, for a symmetric positive definite A. The vectors are distinct. */
typedef struct pl_linear_map {
    void (*apply)(void *self, const double *in, double *out);
    void *self;
} pl_linear_map;

typedef struct pl_pcg_system {
    int64_t size;
    pl_linear_map matrix;
    pl_linear_map block_jacobi;   /* M^-1, which defines the norm of residuals */
    pl_linear_map preconditioner; /* a better one; block-Jacobi serves if apply is NULL */
    double *work;                 /* PL_PCG_WORK_VECTORS * size numbers */
} pl_pcg_system;

/* Solves A x = b from x = 0, by the rules of pcg_rules.h, and leaves the last accepted iterate in
 * x. Its bits do not depend on the number of threads. */
pl_status pl_host_pcg(const pl_pcg_system *system, const pl_pcg_options *options, const double *b,
                      double *x, pl_outcome *outcome);

#endif
