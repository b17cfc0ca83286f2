/* Sparse products in extended precision, and how far a solver's may lie from them. */
#ifndef PL_REFERENCE_PRODUCT_H
#define PL_REFERENCE_PRODUCT_H

#include "common/data.h"
#include "reference/numbers.h"

typedef enum pl_product_kind {
    PL_PLAIN_PRODUCT,      /* A x */
    PL_TRANSPOSED_PRODUCT, /* A' x */
    PL_NORMAL_PRODUCT,     /* A' A x */
} pl_product_kind;

/* One entry of a product, with what bounds its rounding error. */
typedef struct pl_sum {
    pl_extended value;
    double magnitude; /* the sum of the terms' absolute values */
    int64_t terms;
} pl_sum;

/* y + A x, or y + A' x, as a new array. A NULL y is zero. */
pl_sum *pl_exact_product(const pl_sparse *a, bool transposed, const double *x, const double *y);

/* y + A' A x likewise. An entry's terms are those of its column and of the longest row that this
 * meets, and its magnitude allows for underflow of A x in the precision. */
pl_sum *pl_exact_normal_product(const pl_sparse *a, const double *x, const double *y,
                                pl_precision precision);

/* The worst |y - sum| over its bound, (k + 2) u (magnitude + k * smallest normal) for k terms, so
 * the limit is 1. Where a sum is NaN or infinite, y must be the same. */
pl_measure pl_product_error(const pl_sum *sums, const double *y, int64_t count,
                            pl_precision precision);

/* The largest |y - sum| among sums of integers that the precision holds exactly in any order. */
pl_measure pl_integer_product_error(const pl_sum *sums, const double *y, int64_t count,
                                    pl_precision precision);

#endif
