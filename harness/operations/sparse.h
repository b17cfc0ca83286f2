/* What the operations on a sparse matrix share: handing its arrays to a solver. */
#ifndef PL_HARNESS_SPARSE_H
#define PL_HARNESS_SPARSE_H

#include "harness/operation.h"

/* An operation numbers its own arrays from PL_SPARSE_ARRAYS. */
enum { PL_ROW_START_ARRAY, PL_COLUMN_ARRAY, PL_ENTRY_ARRAY, PL_SPARSE_ARRAYS };

static inline void pl_declare_sparse(pl_task *task)
{
    const pl_sparse *a = &task->problem->sparse;
    pl_declare_vector(task, PL_ROW_START_ARRAY, "row_start", PL_PATTERN, a->block_rows + 1,
                      a->row_start);
    pl_declare_vector(task, PL_COLUMN_ARRAY, "column", PL_PATTERN, a->blocks, a->column);
    pl_declare_vector(task, PL_ENTRY_ARRAY, "values", PL_VALUES, pl_sparse_entries(a), a->values);
}

static inline pl_sparse_pattern pl_sparse_pattern_of(const pl_sparse *a, pl_precision precision,
                                                     const int32_t *row_start,
                                                     const int32_t *column)
{
    return (pl_sparse_pattern){precision,      a->block_rows, a->block_cols, a->block_height,
                               a->block_width, a->blocks,     row_start,     column};
}

static inline pl_sparse_pattern pl_placed_sparse(const pl_run *run)
{
    return pl_sparse_pattern_of(&run->task->problem->sparse, run->task->precision,
                                run->array[PL_ROW_START_ARRAY], run->array[PL_COLUMN_ARRAY]);
}

static inline pl_status pl_set_sparse_values(pl_run *run)
{
    return pl_set_values(run->plan, run->array[PL_ENTRY_ARRAY]);
}

#endif
