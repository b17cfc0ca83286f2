/* Elimination of variables that share no block with each other; elimination_steps.h has the terms.
 */
#ifndef PL_BLOCKS_ELIMINATION_H
#define PL_BLOCKS_ELIMINATION_H

#include "solvers/blocks/assembly.h"

/* Eliminates the variables from `first` on. */
pl_elimination pl_eliminate_last(pl_engine *engine, const pl_block_matrix *matrix, int64_t first);

/* Eliminates many of the variables that have few links: about `reach` times the mean or fewer, or
 * if those are rare, up to the mean. `salt` varies how ties are broken. It keeps no links between
 * kept variables, so it cannot multiply, and the caller gives it `whitened`. */
pl_elimination pl_eliminate_sparsest(pl_engine *engine, const pl_block_matrix *matrix, double reach,
                                     uint32_t salt);

/* Counts the terms of S, or of its diagonal blocks, in scratch memory. The count is negative if it
 * passes INT32_MAX. */
pl_reduced_terms pl_count_reduced(pl_engine *engine, const pl_elimination *elimination,
                                  bool only_diagonal);

/* The structure of S, by itself or over the matrix that it comes from. */
pl_assembly pl_assemble_reduced(pl_engine *engine, pl_reduced_terms counted, bool in_place);

/* Follows new values of the matrix. A pivot without a factor raises the fault. */
void pl_elimination_factor(pl_engine *engine, const pl_elimination *elimination, pl_fault fault);

/* Sums an assembly that pl_assemble_reduced made. */
void pl_elimination_reduce(pl_engine *engine, const pl_elimination *elimination,
                           const pl_assembly *reduced);

/* The right side of the reduced system for a whole b. `work` is a whole vector. */
void pl_elimination_forward(pl_engine *engine, const pl_elimination *elimination, const double *b,
                            double *work, double *reduced_b);

/* The whole x that goes with a reduced one. b may be NULL for zero. */
void pl_elimination_backward(pl_engine *engine, const pl_elimination *elimination, const double *b,
                             const double *reduced_x, double *x);

/* out = S in, without forming S. `work` is a whole vector. */
void pl_elimination_multiply(pl_engine *engine, const pl_elimination *elimination, const double *in,
                             double *work, double *out);

#endif
