/* The product with a large CSR matrix whose columns are scattered.
 *
 * In the order of the rows, every entry would ask L2 for its own piece of x. So the matrix is cut
 * into about as many strips of rows as there are processors, and a strip's entries are sorted by
 * column. Neighbouring lanes then share cache lines, and all strips sweep through x together.
 *
 * Pieces. Strips take equal shares of entries and row ends, so a row may span several. The piece of
 * row r in strip s is number r + s.
 *
 * Batches. A strip's entries are added, a batch at a time, to sums in shared memory. A piece has as
 * many sums as it has entries in any one batch, so no two threads ever want the same sum, and the
 * order of the additions is fixed. */
#ifndef PL_SOLVERS_TUNED_SPARSE_STRIPS_CUH
#define PL_SOLVERS_TUNED_SPARSE_STRIPS_CUH

#include "solvers/tuned/sparse/operand.cuh"

constexpr int PL_STRIP_BATCH = 512; /* entries; more would need more sums for each row */

/* An entry's code holds its column, counted from its batch's first, above its sum in the strip.
 * A strip's first PL_STRIP_BATCH sums are spare: they take what pads a batch. */
constexpr int PL_SUM_BITS = 15;

struct pl_strips {
    int32_t rows, count, batches;
    int32_t most_sums; /* in a strip */

    int32_t *first_row, *first_batch; /* for each strip, and one past the last */
    int32_t *first_sum;               /* for each piece, and one past the last */
    void *carries;                    /* for each strip: its piece of the row that ends later */

    int32_t *first_column; /* for each batch */
    uint32_t *codes;       /* by batch and thread, like the next two */
    int32_t *source;       /* among the caller's values */
    void *values;

    void *memory[2];
};

/* Whether strips would fetch x at less cost than the rows' own order. Waits for the stream. */
pl_status pl_strips_suit(pl_context *context, const pl_operand &a, bool *suit);

/* The matrix has 1 x 1 blocks, and at least one. Leaves count at 0 if the sums do not fit in shared
 * memory, or the batches are mostly padding. Waits for the stream. Destroy the strips even after a
 * failure. */
pl_status pl_strips_create(pl_context *context, const pl_operand &a, pl_strips *strips);
void pl_strips_destroy(pl_context *context, pl_strips *strips);

pl_status pl_strips_set_values(pl_context *context, pl_precision precision, const pl_strips &strips,
                               const void *values);

/* Lets the product have this much shared memory. */
pl_status pl_strips_allow_shared(pl_context *context, pl_precision precision, size_t bytes);
pl_status pl_strips_multiply(pl_context *context, pl_precision precision, const pl_strips &strips,
                             const void *x, void *y, pl_update update);

#endif
