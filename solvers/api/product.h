/* What the operations on one sparse matrix and two vectors share. */
#ifndef PL_API_PRODUCT_H
#define PL_API_PRODUCT_H

#include "solvers/api/arrays.h"

enum { PL_SPARSE_ROW_START, PL_SPARSE_COLUMN, PL_SPARSE_VALUES, PL_SPARSE_INPUT, PL_SPARSE_OUTPUT };

/* A vector is as long as the matrix's rows or its columns. */
typedef enum pl_extent { PL_SPARSE_ROWS, PL_SPARSE_COLS } pl_extent;

typedef struct pl_sparse_vector {
    const char *name;
    pl_extent extent;
} pl_sparse_vector;

/* Checks the pattern, reserves the five arrays, and turns the pattern into the solver's view. */
pl_status pl_sparse_reserve(pl_plan *plan, pl_sparse_pattern *pattern, pl_sparse_vector input,
                            pl_sparse_vector output);

#endif
