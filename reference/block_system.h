/* A sparse symmetric system A x = b, cut into variables, of which the last are eliminated.
 *
 * With A = [B E; E' C] for a block diagonal C, the reduced system has S = B - E C^-1 E', and M
 * holds the diagonal blocks of S. Whole vectors have every unknown, reduced ones only those of B.
 */
#ifndef PL_REFERENCE_BLOCK_SYSTEM_H
#define PL_REFERENCE_BLOCK_SYSTEM_H

#include "common/data.h"
#include "reference/compress.h"
#include "reference/numbers.h"
#include "reference/sparse_cholesky.h"

typedef struct pl_block_system {
    int64_t variables, kept;
    int64_t size, reduced;
    int64_t *offset; /* of each variable */
    pl_columns a;    /* both triangles, with sorted rows; whole blocks are present or absent */
    double *b;

    pl_extended *factors; /* of the blocks of M and of C, where factor_place says */
    int64_t *factor_place;
    int32_t *variable_of; /* each unknown */
    pl_extended *work;
    pl_sparse_cholesky *cholesky; /* NULL if A is too large for CHOLMOD */
} pl_block_system;

/* Takes over the offsets and the matrix, and analyses it. b starts as zero. */
pl_block_system *pl_block_system_create(int64_t variables, int64_t kept, int64_t *offset,
                                        pl_columns a);
void pl_block_system_destroy(pl_block_system *system); /* accepts NULL */

/* The pattern of a sparse matrix with square blocks, with every diagonal block, and zero values. */
pl_block_system *pl_block_system_of_sparse(const pl_sparse_pattern *pattern);

/* Where each entry of that matrix adds to the system's values, as a new array. */
int64_t *pl_block_system_places(const pl_block_system *system, const pl_sparse_pattern *pattern);
void pl_block_system_scatter(pl_block_system *system, const int64_t *places, const double *values,
                             int64_t count);

/* Factorises M and C. PL_OK, PL_NOT_FINITE or PL_NOT_POSITIVE_DEFINITE. */
pl_status pl_block_system_factorize_blocks(pl_block_system *system);

/* The pivot that every solver must name, where a block has no factor; 0 if rounding decides. */
int64_t pl_block_system_certain_pivot(const pl_block_system *system);

/* C^-1 E' times one kept column, for each eliminated variable that it reaches. */
typedef void pl_coupling_visitor(void *user, int64_t column, int64_t first_entry, int size,
                                 const pl_extended *solved);
void pl_block_system_couplings(const pl_block_system *system, int64_t column,
                               pl_coupling_visitor *visit, void *user);

/* The reduced out = S x, or with b, S x less the reduced right side. Leaves the whole vector that
 * goes with x in system->work. */
void pl_block_system_product(pl_block_system *system, const double *x, bool with_b, double *out);

void pl_block_system_rhs(pl_block_system *system, double *out);

/* The reduced out = M^-1 in. */
void pl_block_system_precondition(void *self, const double *in, double *out);

/* Both give a whole x. The first is CHOLMOD's, with `refinements` corrections; the second needs
 * the blocks' factors. */
pl_status pl_block_system_solve(pl_block_system *system, int refinements, double *x);
pl_status pl_block_system_iterate(pl_block_system *system, const pl_pcg_options *options, double *x,
                                  pl_outcome *outcome);

static inline int pl_block_size(const pl_block_system *system, int64_t variable)
{
    return (int)(system->offset[variable + 1] - system->offset[variable]);
}

static inline pl_extended *pl_block_factor(const pl_block_system *system, int64_t variable)
{
    return system->factors + system->factor_place[variable];
}

#endif
