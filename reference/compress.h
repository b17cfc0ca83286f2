/* The nonzero entries of a dense matrix, in the form that SuiteSparse takes. */
#ifndef PL_REFERENCE_COMPRESS_H
#define PL_REFERENCE_COMPRESS_H

#include "common/data.h"

typedef struct pl_columns {
    int64_t *start, *row;
    double *values;
} pl_columns;

/* Takes the whole matrix, or its lower triangle. False, with nothing to free, if that has more than
 * `most` nonzeros. */
bool pl_compress(const pl_dense *a, bool lower, int64_t most, pl_columns *columns);

/* A column's entry on the diagonal, which must be stored. */
double *pl_columns_diagonal(const pl_columns *columns, int64_t column);

void pl_columns_free(pl_columns *columns);

#endif
