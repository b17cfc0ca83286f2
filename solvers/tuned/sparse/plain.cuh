/* The product straight from the caller's arrays. It needs no workspace, and has the shortest chain
 * of dependent loads, which is what counts for a small matrix. */
#ifndef PL_SOLVERS_TUNED_SPARSE_PLAIN_CUH
#define PL_SOLVERS_TUNED_SPARSE_PLAIN_CUH

#include "solvers/tuned/sparse/operand.cuh"

constexpr int PL_PLAIN_BATCH = 4; /* entries that a lane loads at once */

/* 2^lane_bits lanes share each row: up to a warp, or else a block of PL_BLOCK. */
pl_status pl_plain_multiply(pl_context *context, const pl_operand &a, int lane_bits,
                            const void *values, const void *x, void *y, pl_update update);

/* Waits for the stream. */
pl_status pl_find_longest_row(pl_context *context, const pl_operand &a, int64_t *length);

#endif
