/* Dense products and norms in extended precision. Any number of threads gives the same bits. */
#ifndef PL_REFERENCE_EXTENDED_H
#define PL_REFERENCE_EXTENDED_H

#include "common/data.h"
#include "reference/numbers.h"

/* r = b - A x. A NULL b is zero. */
void pl_extended_residual(const pl_dense *a, const double *x, const double *b, pl_extended *r);

/* y = A' r. */
void pl_extended_transposed_product(const pl_dense *a, const pl_extended *r, pl_extended *y);

pl_extended pl_extended_norm(const pl_extended *values, int64_t count);

/* The 2-norm of each column, as a new array. A zero column counts as 1, so that one can divide. */
pl_extended *pl_column_norms(const pl_dense *a);

/* The 2-norm of x - y, and in *worst the row where they differ most. */
pl_extended pl_distance(const double *x, const double *y, int64_t count, int64_t *worst);

static inline double *pl_column(const pl_dense *a, int64_t col)
{
    return a->values + col * a->rows;
}

#endif
