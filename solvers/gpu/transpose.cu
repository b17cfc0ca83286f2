/* Transposes a block pattern by a stable sort of its column indices. */
#include "solvers/gpu/transpose.cuh"

#include "solvers/gpu/gather.h"
#include "solvers/gpu/sort.h"

#include <algorithm>

struct sorting_space {
    int64_t blocks;
    int32_t *sequence;
    void *scratch;
};

static void lay_out_transpose(void *self, pl_layout *layout)
{
    pl_gpu_transpose *t = (pl_gpu_transpose *)self;
    t->pattern.row_start = pl_take<int32_t>(layout, t->pattern.block_rows + 1);
    t->pattern.column = pl_take<int32_t>(layout, t->pattern.blocks);
    t->origin = pl_take<int32_t>(layout, t->pattern.blocks);
}

static void lay_out_sorting(void *self, pl_layout *layout)
{
    sorting_space *space = (sorting_space *)self;
    space->sequence = pl_take<int32_t>(layout, space->blocks);
    space->scratch = pl_layout_take(layout, 1, pl_sort_scratch_bytes(space->blocks));
}

/* In the blocks' own order, neighbours bisect along the same path. */
static __global__ void find_rows(pl_sparse_pattern pattern, int32_t *rows)
{
    int64_t block = pl_thread_index();
    if (block < pattern.blocks)
        rows[block] = (int32_t)pl_row_of_block(pattern, block);
}

static pl_status sort_by_column(pl_context *context, const pl_sparse_pattern &a,
                                const sorting_space &space, const pl_gpu_transpose &t)
{
    int32_t *column = const_cast<int32_t *>(t.pattern.column); /* first A's, sorted */
    int32_t *rows = space.sequence;                            /* once that has been used */
    PL_GPU_TRY(pl_fill_sequence(context, a.blocks, space.sequence));
    PL_GPU_TRY(pl_sort_pairs(context, space.scratch, a.blocks, a.block_cols, a.column,
                             space.sequence, column, t.origin));
    PL_GPU_TRY(pl_find_starts(context, a.blocks, a.block_cols, column,
                              const_cast<int32_t *>(t.pattern.row_start)));
    PL_GPU_TRY(pl_launch_each(context, find_rows, a.blocks, a, rows));
    return pl_gather_indices(context, a.blocks, t.origin, rows, column);
}

pl_status pl_gpu_transpose_create(pl_context *context, const pl_sparse_pattern &a,
                                  pl_gpu_transpose *transpose)
{
    *transpose = {a, nullptr, nullptr};
    std::swap(transpose->pattern.block_rows, transpose->pattern.block_cols);
    std::swap(transpose->pattern.block_height, transpose->pattern.block_width);
    PL_GPU_TRY(pl_workspace_create(context, lay_out_transpose, transpose, &transpose->memory));

    sorting_space space = {a.blocks, nullptr, nullptr};
    void *memory = nullptr;
    PL_GPU_TRY(pl_workspace_create(context, lay_out_sorting, &space, &memory));
    return pl_release_after(context, sort_by_column(context, a, space, *transpose), memory);
}
