/* Finds a singular matrix that Cholesky got through, because rounding left its last pivot positive.
 * The answer is then huge and meaningless, yet its backward error is small. */
#include "harness/solve/solve.h"

#include "common/memory.h"
#include "reference/convert.h"
#include "reference/dense_error.h"
#include "reference/estimate.h"
#include "reference/extended.h"

#include <stdlib.h>

/* Rounding moves a zero eigenvalue by a few units of roundoff, relative to the norm. */
static const double SINGULAR_ROUNDOFFS = 30;

typedef struct factorization {
    const pl_solve_request *request;
    pl_plan *plan;
    const pl_dense *a;
} factorization;

static void scale_by_roots(const pl_dense *a, double *v)
{
    for (int64_t i = 0; i < a->cols; i++)
        v[i] *= sqrt(pl_column(a, i)[i]);
}

/* The inverse of A with a unit diagonal. A solve that fails gives infinity. */
static void apply_inverse(const void *matrix, bool transposed, double *v)
{
    (void)transposed;
    const factorization *factors = matrix;
    pl_precision precision = factors->request->precision;
    int64_t n = factors->a->cols;
    scale_by_roots(factors->a, v);
    void *in = pl_solve_narrow(factors->request, v, n);
    void *out = pl_zeroed(n, pl_real_size(precision));
    bool solved =
        pl_solve(factors->plan, 1, in, n, out, n) == PL_OK && pl_wait(factors->plan, NULL) == PL_OK;
    pl_widen_vector(precision, out, n, v);
    scale_by_roots(factors->a, v);
    if (!solved)
        v[0] = INFINITY;
    free(in);
    free(out);
}

bool pl_seems_singular(const pl_solve_request *request, pl_plan *cholesky, const pl_dense *a)
{
    double inverse_norm =
        pl_estimate_norm(apply_inverse, &(factorization){request, cholesky, a}, a->cols);
    double condition = pl_equilibrated_norm(a) * inverse_norm;
    return SINGULAR_ROUNDOFFS * pl_roundoff(request->precision) * condition >= 1;
}
