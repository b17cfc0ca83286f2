/* Least-squares problems of any shape, given as the blocks of their Jacobian.
 *
 * A factor is a few residuals r that depend on a few variables, with one dense block of J for each.
 * It costs w r' Omega r / 2, for a weight w and an information matrix Omega. With W = w Omega, the
 * Hessian is H = J' W J and the gradient is g = J' W r. */
#ifndef PLUMBLINE_JACOBIAN_H
#define PLUMBLINE_JACOBIAN_H

#include <plumbline/views.h>

enum { PL_MAX_VARIABLE_SIZE = 16, PL_MAX_FACTOR_SIZE = 1024 };

typedef struct pl_jacobian_pattern {
    pl_precision precision;
    int64_t variables, factors, blocks;
    const int32_t *variable_size, *factor_size; /* each at least 1 */
    const int32_t *factor_start;                /* factors + 1 offsets, from 0 to blocks */
    const int32_t *variable; /* of each block; in any order, and repeats in a factor are summed */

    /* NULL, or nonzero for each variable that must not move. It keeps its place in every vector,
     * with zero in g and the identity's rows in H. Its blocks of J are not read. */
    const int32_t *fixed;

    /* The lengths of the arrays, which must agree with the sizes above. */
    int64_t rows, cols;          /* of J: the sums of the factors' and the variables' sizes */
    int64_t entries;             /* in all its blocks */
    int64_t information_entries; /* the sum of the squares of the factors' sizes; 0 for Omega = I */
} pl_jacobian_pattern;

typedef struct pl_jacobian_values {
    const void *blocks; /* one after another, each row by row */
    const void *residuals;
    const void *information; /* each factor's whole symmetric matrix, if the pattern has them */
    const void
        *weights; /* NULL for ones. A factor of weight 0 is inactive: nothing of it is read */
} pl_jacobian_values;

/* All zero means 32-bit indices, and storage in the pattern's precision. */
typedef struct pl_hessian_options {
    bool wide_indices; /* export int64_t indices instead of int32_t */
    bool store_floats; /* keep H in half the memory, to f32's accuracy, after summing in double */
} pl_hessian_options;

#endif
