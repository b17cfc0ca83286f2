/* Writes Matrix Market files. */
#include "problems/formats/write_market.h"

#include "problems/formats/number.h"

#include <inttypes.h>

static void end_line_with(FILE *file, double value)
{
    char text[PL_NUMBER_SIZE];
    fwrite_unlocked(text, 1, pl_print_double(value, text), file);
    fputc_unlocked('\n', file);
}

void pl_write_dense_market(FILE *file, const pl_dense *a)
{
    fputs("%%MatrixMarket matrix array real general\n", file);
    fprintf(file, "%" PRId64 " %" PRId64 "\n", a->rows, a->cols);
    for (int64_t i = 0; i < a->rows * a->cols; i++)
        end_line_with(file, a->values[i]);
}

void pl_write_sparse_market(FILE *file, const pl_sparse *a)
{
    fputs("%%MatrixMarket matrix coordinate real general\n", file);
    fprintf(file, "%" PRId64 " %" PRId64 " %" PRId64 "\n", pl_sparse_rows(a), pl_sparse_cols(a),
            pl_sparse_entries(a));
    const double *value = a->values;
    for (int64_t row = 0; row < a->block_rows; row++)
        for (int64_t block = a->row_start[row]; block < a->row_start[row + 1]; block++)
            for (int64_t i = 1; i <= a->block_height; i++)
                for (int64_t j = 1; j <= a->block_width; j++) {
                    fprintf(file, "%" PRId64 " %" PRId64 " ", row * a->block_height + i,
                            (int64_t)a->column[block] * a->block_width + j);
                    end_line_with(file, *value++);
                }
}
