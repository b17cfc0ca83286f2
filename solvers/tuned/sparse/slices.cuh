/* A sparse matrix in slices of 32 rows, with indices coded so that structure makes them vanish.
 *
 * Pieces. A row is cut into full pieces of equal length and a last piece. The last piece writes to
 * y, and the others to partial sums that a second kernel adds in a fixed order. Full pieces are
 * sorted by their first column, so that pieces with the same pattern meet and x is swept once.
 * Last pieces are sorted by length within windows of rows, so that there is little padding.
 *
 * Slices. Each 32 pieces make a slice, with a lane for each. Step k of a slice holds the k-th value
 * of every lane, side by side.
 *
 * Codes. A lane's column changes by some jump from step to step. Neighbouring lanes mostly make the
 * same jump (in bands, stencils and blocks), so a step has a mask of the lanes whose jump differs
 * from the lane before, and lists only those jumps. An empty mask means that all advance by one.
 * A lane that has ended jumps to a negative column. A slice's words are
 *
 *     the targets' mask, each step's mask, the targets' jumps, each step's jumps
 *
 * where a target (a row of y, or past those a partial sum) is a jump from the lane's number.
 * Columns start from the target if bit 0 of the targets' mask is set, and else from zero. */
#ifndef PL_SOLVERS_TUNED_SPARSE_SLICES_CUH
#define PL_SOLVERS_TUNED_SPARSE_SLICES_CUH

#include "solvers/tuned/sparse/operand.cuh"

/* The partial sums from `first` to before `end` belong to the row. */
struct pl_long_row {
    int32_t row, first, end;
};

struct pl_slices {
    int32_t rows, piece_length;
    int32_t full_pieces, count; /* count is that of the slices */

    int32_t *first_full;              /* for each row, and one past the last */
    int32_t *target;                  /* of each piece, in the slices' order */
    int32_t *first_step, *first_word; /* for each slice, and one past the last */

    int32_t steps, words;
    void *values;
    uint32_t *codes;

    int32_t long_count, longest_count; /* the longest come first, and take a thread block each */
    pl_long_row *long_rows;
    void *partials;

    void *memory[2];
};

/* Whether the counts above are sure to fit 32 bits. */
bool pl_slices_can_hold(const pl_operand &a);

/* Analyses the pattern, and waits for the stream. Leaves count at 0 if the codes would take more
 * than `most_words`. Destroy the slices even after a failure. */
pl_status pl_slices_create(pl_context *context, const pl_operand &a, int64_t longest_row,
                           int64_t most_words, pl_slices *slices);
void pl_slices_destroy(pl_context *context, pl_slices *slices);

pl_status pl_slices_set_values(pl_context *context, const pl_operand &a, const pl_slices &slices,
                               const void *values);
pl_status pl_slices_multiply(pl_context *context, pl_precision precision, const pl_slices &slices,
                             const void *x, void *y, pl_update update);

#endif
