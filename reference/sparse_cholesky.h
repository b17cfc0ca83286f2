/* CHOLMOD's LL' factorisation, with a status that can be trusted. */
#ifndef PL_REFERENCE_SPARSE_CHOLESKY_H
#define PL_REFERENCE_SPARSE_CHOLESKY_H

#include <plumbline/status.h>

/* Compressed columns of one triangle of a symmetric matrix, with ascending rows, no duplicates. */
typedef struct pl_triangle {
    int64_t size;
    const int64_t *column_start, *row;
    bool upper;
} pl_triangle;

typedef enum pl_ordering { PL_ORDER_FOR_SPARSITY, PL_ORDER_BLOCKS, PL_ORDER_AS_GIVEN } pl_ordering;

typedef struct pl_sparse_cholesky pl_sparse_cholesky;

/* The pattern's arrays must outlive the result. NULL if CHOLMOD has no room. */
pl_sparse_cholesky *pl_sparse_cholesky_analyze(const pl_triangle *pattern, pl_ordering ordering);

/* Replaces the pattern that was analysed by a larger one that has the same factor. */
void pl_sparse_cholesky_fill_in(pl_sparse_cholesky *cholesky, const pl_triangle *pattern);

/* A good order for eliminating a pattern of blocks, as a new array; NULL without room. */
int64_t *pl_sparse_cholesky_order(const pl_triangle *pattern);

/* What one factorisation will cost. */
double pl_sparse_cholesky_flops(const pl_sparse_cholesky *cholesky);

/* PL_OK, PL_NOT_FINITE, PL_OUT_OF_MEMORY or PL_NOT_POSITIVE_DEFINITE. */
pl_status pl_sparse_cholesky_factorize(pl_sparse_cholesky *cholesky, const double *values);

/* Solves for `count` unpadded columns; x may be b. PL_NOT_FINITE if the result is not, and
 * PL_MISUSE unless the last factorisation succeeded. */
pl_status pl_sparse_cholesky_solve(pl_sparse_cholesky *cholesky, int64_t count, const double *b,
                                   double *x);

/* Accepts NULL. */
void pl_sparse_cholesky_destroy(pl_sparse_cholesky *cholesky);

#endif
