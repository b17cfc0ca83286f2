/* Kernels on block-sparse matrices. */
#include "solvers/cpu/sparse.h"

#include "solvers/cpu/groups.h"
#include "solvers/shared/reals.h"

#include <omp.h>

/* Fewer entries are done before other threads have woken. */
enum { PARALLEL_ENTRIES = 1 << 16 };

typedef struct product {
    pl_sparse_pattern pattern;
    const void *values, *x;
    void *y;
    pl_update update;
} product;

static int64_t entries_of(const pl_sparse_pattern *pattern)
{
    return pattern->blocks * pattern->block_height * pattern->block_width;
}

/* The sum for one block and one of its rows. */
PL_CPU_INLINE double block_sum(const product *job, pl_precision precision, int height, int width,
                               int64_t block, int line)
{
    int64_t entry = (block * height + line) * width;
    int64_t column = (int64_t)job->pattern.column[block] * width;
    double sum =
        pl_load_real(precision, job->values, entry) * pl_load_real(precision, job->x, column);
    for (int j = 1; j < width; j++)
        sum += pl_load_real(precision, job->values, entry + j) *
               pl_load_real(precision, job->x, column + j);
    return sum;
}

/* Two running sums keep a long row from waiting on each addition. */
PL_CPU_INLINE void multiply_shaped(const product *job, pl_precision precision, int height,
                                   int width, int64_t first, int64_t last)
{
    const int32_t *start = job->pattern.row_start;
    for (int64_t row = first; row < last; row++) {
        for (int line = 0; line < height; line++) {
            int64_t index = row * height + line;
            double even = job->update == PL_ACCUMULATE ? pl_load_real(precision, job->y, index) : 0;
            double odd = 0;
            int64_t block = start[row];
            for (; block + 1 < start[row + 1]; block += 2) {
                even += block_sum(job, precision, height, width, block, line);
                odd += block_sum(job, precision, height, width, block + 1, line);
            }
            if (block < start[row + 1])
                even += block_sum(job, precision, height, width, block, line);
            pl_store_real(precision, job->y, index, even + odd);
        }
    }
}

PL_CPU_INLINE void multiply_in(const product *job, pl_precision precision, int64_t first,
                               int64_t last)
{
    int height = job->pattern.block_height;
    int width = job->pattern.block_width;
    if (height == 1 && width == 1)
        multiply_shaped(job, precision, 1, 1, first, last);
    else if (width == 3)
        multiply_shaped(job, precision, height, 3, first, last);
    else
        multiply_shaped(job, precision, height, width, first, last);
}

static void multiply_rows(product job, int64_t first, int64_t last)
{
    if (job.pattern.precision == PL_F64)
        multiply_in(&job, PL_F64, first, last);
    else
        multiply_in(&job, PL_F32, first, last);
}

void pl_sparse_multiply(const pl_sparse_pattern *pattern, const void *values, const void *x,
                        void *y, pl_update update)
{
    product job = {*pattern, values, x, y, update};
    int64_t rows = pattern->block_rows;
    if (entries_of(pattern) + rows < PARALLEL_ENTRIES) {
        multiply_rows(job, 0, rows);
        return;
    }
#pragma omp parallel
    {
        int part = omp_get_thread_num();
        int parts = omp_get_num_threads();
        multiply_rows(job, pl_first_group(pattern->row_start, rows, part, parts),
                      pl_first_group(pattern->row_start, rows, part + 1, parts));
    }
}

pl_status pl_transpose_pattern(pl_cpu_object *object, const pl_sparse_pattern *original,
                               pl_sparse_transpose *transpose)
{
    int64_t blocks = original->blocks;
    int32_t *start = pl_cpu_indices(object, original->block_cols + 1);
    int32_t *column = pl_cpu_indices(object, blocks);
    int32_t *source = pl_cpu_indices(object, blocks);
    int32_t *row_of = pl_cpu_indices(object, blocks);
    if (object->workspace.status != PL_OK)
        return object->workspace.status;

    pl_group_by_key(NULL, blocks, original->column, original->block_cols, start, source);
    pl_list_keys(original->row_start, original->block_rows, row_of);
#pragma omp parallel for if (blocks >= PARALLEL_ENTRIES)
    for (int64_t block = 0; block < blocks; block++)
        column[block] = row_of[source[block]];
    pl_workspace_drop(&object->workspace, row_of);

    transpose->pattern = (pl_sparse_pattern){
        .precision = original->precision,
        .block_rows = original->block_cols,
        .block_cols = original->block_rows,
        .block_height = original->block_width,
        .block_width = original->block_height,
        .blocks = blocks,
        .row_start = start,
        .column = column,
    };
    transpose->source = source;
    transpose->values = pl_workspace_take(&object->workspace, entries_of(original),
                                          pl_real_size(original->precision));
    return object->workspace.status;
}

void pl_transpose_values(pl_sparse_transpose *transpose, const void *original)
{
    const pl_sparse_pattern *pattern = &transpose->pattern;
    pl_precision precision = pattern->precision;
    int64_t height = pattern->block_height;
    int64_t width = pattern->block_width;
#pragma omp parallel for if (entries_of(pattern) >= PARALLEL_ENTRIES)
    for (int64_t block = 0; block < pattern->blocks; block++) {
        int64_t from = transpose->source[block] * height * width;
        int64_t to = block * height * width;
        for (int64_t i = 0; i < height; i++)
            for (int64_t j = 0; j < width; j++)
                pl_store_real(precision, transpose->values, to + i * width + j,
                              pl_load_real(precision, original, from + j * height + i));
    }
}
