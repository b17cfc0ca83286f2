/* A preconditioner that eliminates a matrix's variables, level by level.
 *
 * Each level takes an independent set of variables with few links, so it is wholly parallel; on a
 * chain this is cyclic reduction. If what is left becomes small enough for a dense factor, the
 * preconditioner is the inverse. If fill would grow too large first, only the levels that shrink
 * the matrix are kept, and block-Jacobi stands for the rest.
 *
 * All levels share one array of values, in which a block stays until it is eliminated. */
#ifndef PL_BLOCKS_MULTILEVEL_H
#define PL_BLOCKS_MULTILEVEL_H

#include "solvers/blocks/assembly.h"

enum { PL_MAX_LEVELS = 128 };

typedef struct pl_level {
    pl_elimination elimination;
    pl_assembly reduced;
    double *b, *x; /* of the reduced system */
} pl_level;

typedef struct pl_multilevel {
    int depth;
    pl_level levels[PL_MAX_LEVELS];
    pl_block_matrix last;
    pl_dense_root dense; /* of the last matrix, if it has a size */
    pl_jacobi jacobi;    /* else this */
} pl_multilevel;

/* What is likely to become of a matrix. */
typedef struct pl_outlook {
    double iterations; /* that block-Jacobi would take; a factorisation may cost as much */
    bool many_factors; /* if so, they repay a longer search for levels with little fill */
} pl_outlook;

/* Whether a matrix with this many blocks in its upper triangle is worth analysing. */
bool pl_multilevel_may_suit(const pl_engine *engine, const pl_axis *axis, int64_t blocks);

/* False if it would be no better than block-Jacobi. Otherwise it gives the matrix its values, which
 * each factorisation overwrites. `multilevel` starts as all zero. */
bool pl_multilevel_create(pl_engine *engine, pl_block_matrix *matrix, pl_outlook outlook,
                          pl_multilevel *multilevel);
void pl_multilevel_destroy(pl_multilevel *multilevel);

static inline bool pl_multilevel_is_inverse(const pl_multilevel *multilevel)
{
    return multilevel->dense.size == multilevel->last.axis.size;
}

/* Follows new values of the matrix. */
void pl_multilevel_factor(pl_engine *engine, const pl_multilevel *multilevel);

/* x = M^-1 b, or what `fallback` gives if rounding left some pivot without a factor. A caller that
 * knows better gives NULL. */
void pl_multilevel_apply(pl_engine *engine, const pl_multilevel *multilevel,
                         const pl_jacobi *fallback, const double *b, double *x);

#endif
