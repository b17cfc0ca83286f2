/* A' A x for a matrix whose rows fall into large groups, as a Jacobian's do by camera. Most of the
 * matrix is read only once.
 *
 * A row's own entries are a short run in its least used columns (the point's); the others are its
 * shared entries. A' A does not depend on the order of the rows, so they are sorted to bring those
 * with the same shared columns together, and cut into chunks. One pass finds t = A x and, in
 * registers, each chunk's sums for its shared columns. What remains is y += R' [t; sums], where the
 * small matrix R holds the own entries, and a one for each sum. */
#ifndef PL_SOLVERS_TUNED_SPARSE_GROUPED_CUH
#define PL_SOLVERS_TUNED_SPARSE_GROUPED_CUH

#include "solvers/tuned/sparse/operand.cuh"

constexpr int PL_MAX_OWN = 4, PL_MAX_SHARED = 12;

/* Sorted rows from `begin` to before `end`. They have `shared` shared entries each. */
struct alignas(16) pl_row_chunk {
    int32_t begin, end, shared;
    int32_t first_sum; /* among the rows of R */
};

struct pl_grouped {
    int32_t rows, cols, chunk_count;
    int own, shared; /* the most in any row */

    int32_t *row;         /* the caller's, for each sorted row */
    uint16_t *own_mask;   /* for each of the caller's rows: which entries are its own */
    int32_t *own_column;  /* for each sorted row: where its run starts */
    pl_row_chunk *chunks; /* in the order of their own columns, so that x is swept once */
    void *values;         /* by 32 sorted rows, then the shared and the own entries, then the row */

    pl_sparse_pattern rest;      /* R */
    void *rest_values, *between; /* between is [t; sums] */
    void *memory[2];
};

/* Leaves chunk_count at 0 if the matrix does not suit. Waits for the stream. Destroy the result
 * even after a failure. */
pl_status pl_grouped_create(pl_context *context, const pl_operand &a, pl_grouped *grouped);
void pl_grouped_destroy(pl_context *context, pl_grouped *grouped);

/* Fills `values` and `rest_values`. */
pl_status pl_grouped_set_values(pl_context *context, const pl_operand &a, const pl_grouped &grouped,
                                const void *values);

/* Fills `between`. */
pl_status pl_grouped_multiply(pl_context *context, const pl_grouped &grouped, const void *x);

/* Where a sorted row's first value is. The others follow at steps of a warp. */
__device__ __forceinline__ int64_t pl_grouped_place(const pl_grouped &grouped, int32_t row)
{
    return (int64_t)(row / PL_WARP) * (grouped.shared + grouped.own) * PL_WARP + row % PL_WARP;
}

#endif
