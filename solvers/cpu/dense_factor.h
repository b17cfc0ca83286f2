/* Cholesky factors of dense column-major matrices, in the lower triangle. */
#ifndef PL_CPU_DENSE_FACTOR_H
#define PL_CPU_DENSE_FACTOR_H

/* Factorises in place, and returns the first bad pivot, from 1, or 0. */
int pl_dense_factor(int n, double *matrix);

/* Replaces `count` right sides by their solutions. */
void pl_dense_substitute(int n, const double *factor, int count, double *columns);

#endif
