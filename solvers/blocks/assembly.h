/* A symmetric block matrix whose blocks are sums of terms: found once, and summed many times. */
#ifndef PL_BLOCKS_ASSEMBLY_H
#define PL_BLOCKS_ASSEMBLY_H

#include "solvers/blocks/engine.h"

typedef struct pl_assembly {
    pl_block_matrix matrix;
    pl_lists lists; /* of each block's terms */
    const pl_term *terms;
} pl_assembly;

/* `sizes` is in the machine's memory, or NULL if every variable has `same_size`. */
pl_axis pl_axis_create(pl_engine *engine, int64_t variables, const int32_t *sizes, int same_size);

/* Room for terms, in scratch memory. */
pl_terms pl_terms_take(pl_engine *engine, int64_t count);

/* The structure alone. Unless `shared_entries` is 0, the matrix is assembled over the one from
 * which it carries blocks: they share values, of which that one has so many. */
pl_assembly pl_assembly_create(pl_engine *engine, pl_axis axis, pl_terms terms,
                               int64_t shared_entries);

/* Gives the matrix values of its own. */
void pl_assembly_take_values(pl_engine *engine, pl_assembly *assembly, pl_precision storage);

/* Carries over the upper triangle of a sparse matrix with square blocks, or only its diagonal. */
pl_assembly pl_assembly_of_rows(pl_engine *engine, pl_axis axis, const pl_sparse_pattern *pattern,
                                bool only_diagonal);

/* matrix = carried + sign left' right, term by term. */
void pl_assembly_sum(pl_engine *engine, const pl_assembly *assembly, const double *carried,
                     double sign, const double *left, const double *right);

#endif
