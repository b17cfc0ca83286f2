/* Norms of operators, by power iteration. */
#ifndef PL_REFERENCE_ESTIMATE_H
#define PL_REFERENCE_ESTIMATE_H

#include <stdbool.h>
#include <stdint.h>

/* Replaces v by M v, or by M' v. */
typedef void pl_apply(const void *matrix, bool transposed, double *v);

/* An estimate from below of the 2-norm of a square matrix, after three power iterations on M'M.
 * Infinite if a product is not finite, and 1 for an empty matrix. */
double pl_estimate_norm(pl_apply *apply, const void *matrix, int64_t size);

#endif
