/* Symmetric block matrices, and the steps that assemble one from a list of terms. */
#ifndef PL_BLOCKS_ASSEMBLY_STEPS_H
#define PL_BLOCKS_ASSEMBLY_STEPS_H

#include "solvers/blocks/engine_steps.h"

#include <plumbline/jacobian.h>

/* One thread sums a 3 x 3 tile in registers, which wastes nothing on the usual sizes 3, 6 and 9. */
enum { PL_TILE = 3, PL_TILE_ENTRIES = PL_TILE * PL_TILE };

PL_SHARED int pl_tiles_in(int size)
{
    return (size + PL_TILE - 1) / PL_TILE;
}

/* Line k of a tile. Lines past the edge repeat the last, so that loops need no bounds. */
PL_SHARED int pl_tile_line(int tile, int k, int size)
{
    return tile * PL_TILE + k < size ? tile * PL_TILE + k : size - 1;
}

/* The variables that cut a vector into blocks. */
typedef struct pl_axis {
    int64_t variables, size;
    int widest; /* no variable is larger */
    int32_t *offset;
} pl_axis;

PL_SHARED int pl_size_of(const pl_axis *axis, int64_t variable)
{
    return axis->offset[variable + 1] - axis->offset[variable];
}

typedef struct pl_axis_layout {
    const int32_t *sizes; /* NULL if all have the same */
    int same_size;
    int32_t *offset;
    uint32_t *narrowness; /* ends as PL_MAX_VARIABLE_SIZE less the widest */
} pl_axis_layout;

PL_SHARED void pl_step_measure_variables(const pl_axis_layout *layout, int64_t variable)
{
    int size = layout->sizes ? layout->sizes[variable] : layout->same_size;
    layout->offset[variable] = size;
    pl_keep_least(layout->narrowness, PL_MAX_VARIABLE_SIZE - size);
}

/* The upper block triangle, by columns with rising rows. Each column ends with its diagonal block,
 * which is stored whole. Blocks are row-major, and follow each other without gaps, unless the
 * matrix is assembled over another. */
typedef struct pl_block_matrix {
    pl_axis axis;
    int64_t blocks, entries;
    int32_t *column_start;
    int32_t *row, *column, *place; /* of each block; place has one more */
    pl_precision storage;          /* only assembly and export can work in PL_F32 */
    void *values;
} pl_block_matrix;

PL_SHARED int64_t pl_diagonal_place(const pl_block_matrix *matrix, int64_t variable)
{
    return matrix->place[matrix->column_start[variable + 1] - 1];
}

/* One term of a block: L'R, for the row-major L and R of `depth` rows at these offsets. With depth
 * 0 it is a block that is carried over from offset `left`, or nothing if that is negative. */
typedef struct pl_term {
    int32_t left, right, depth;
} pl_term;

/* Terms in any order, each with its block. Every diagonal block has at least one. */
typedef struct pl_terms {
    int64_t count;
    int32_t *row, *column;
    pl_term *term;
} pl_terms;

PL_SHARED void pl_put_term(const pl_terms *terms, int64_t index, int64_t row, int64_t column,
                           int64_t left, int64_t right, int depth)
{
    pl_term term = {(int32_t)left, (int32_t)right, depth};
    terms->row[index] = (int32_t)row;
    terms->column[index] = (int32_t)column;
    terms->term[index] = term;
}

typedef struct pl_block_search {
    pl_terms terms;
    const int32_t *order; /* of the terms, by column and then row */
    int32_t *block;       /* first 1 where a block starts, then the offsets of that */
    pl_block_matrix matrix;
    int32_t *term_start;
    pl_term *sorted;
    int64_t shared_entries; /* if not 0, those of the matrix in whose place this one is summed */
} pl_block_search;

PL_SHARED void pl_step_mark_blocks(const pl_block_search *search, int64_t index)
{
    const pl_terms *terms = &search->terms;
    int32_t term = search->order[index];
    int32_t previous = search->order[index > 0 ? index - 1 : 0];
    search->block[index] = index == 0 || terms->row[term] != terms->row[previous] ||
                           terms->column[term] != terms->column[previous];
}

/* Runs for one index more than there are terms, which closes the lists. */
PL_SHARED void pl_step_gather_blocks(const pl_block_search *search, int64_t index)
{
    const pl_block_matrix *matrix = &search->matrix;
    int32_t block = search->block[index];
    if (index == search->terms.count) {
        search->term_start[block] = (int32_t)index;
        matrix->column_start[0] = 0;
        return;
    }
    int32_t term = search->order[index];
    search->sorted[index] = search->terms.term[term];
    if (search->block[index + 1] == block)
        return;
    int32_t row = matrix->row[block] = search->terms.row[term];
    int32_t column = matrix->column[block] = search->terms.column[term];
    search->term_start[block] = (int32_t)index;
    int entries = pl_size_of(&matrix->axis, row) * pl_size_of(&matrix->axis, column);
    bool has_place = search->shared_entries > 0 && search->sorted[index].depth == 0;
    matrix->place[block] = has_place ? 0 : entries;
    if (row == column)
        matrix->column_start[column + 1] = block + 1;
}

/* A block that is carried over stays where it was, and new ones follow the shared entries. */
PL_SHARED void pl_step_share_places(const pl_block_search *search, int64_t block)
{
    pl_term first = search->sorted[search->term_start[block]];
    int32_t *place = &search->matrix.place[block];
    *place = first.depth == 0 ? first.left : *place + (int32_t)search->shared_entries;
}

/* Each block is the sum of its carried terms, plus `sign` times the sum of its products. */
typedef struct pl_block_sums {
    pl_block_matrix matrix;
    const int32_t *term_start;
    const pl_term *terms;
    const double *carried, *left, *right;
    double sign;
} pl_block_sums;

typedef struct pl_tile_shape {
    int height, width; /* of the block */
    int row[PL_TILE], column[PL_TILE];
} pl_tile_shape;

PL_SHARED pl_tile_shape pl_shape_of_tile(const pl_block_matrix *matrix, int64_t block, int tile)
{
    pl_tile_shape shape;
    shape.height = pl_size_of(&matrix->axis, matrix->row[block]);
    shape.width = pl_size_of(&matrix->axis, matrix->column[block]);
    int across = pl_tiles_in(shape.width);
    PL_UNROLL
    for (int k = 0; k < PL_TILE; k++) {
        shape.row[k] = pl_tile_line(tile / across, k, shape.height);
        shape.column[k] = pl_tile_line(tile % across, k, shape.width);
    }
    return shape;
}

/* Whether the block is summed in place, and has nothing added to it. */
PL_SHARED bool pl_is_untouched(const pl_block_sums *sums, int64_t block)
{
    return sums->carried == sums->matrix.values &&
           sums->terms[sums->term_start[block + 1] - 1].depth == 0;
}

PL_SHARED int pl_tiles_blocks(const pl_block_sums *sums, int64_t block)
{
    const pl_block_matrix *matrix = &sums->matrix;
    if (pl_is_untouched(sums, block))
        return 0;
    return pl_tiles_in(pl_size_of(&matrix->axis, matrix->row[block])) *
           pl_tiles_in(pl_size_of(&matrix->axis, matrix->column[block]));
}

PL_SHARED void pl_add_blocks(const pl_block_sums *sums, int64_t block, int tile, pl_term_run run,
                             double *sum)
{
    pl_tile_shape shape = pl_shape_of_tile(&sums->matrix, block, tile);
    for (int64_t index = run.first; index < run.end; index += run.stride) {
        pl_term term = sums->terms[index];
        for (int k = 0; k < term.depth; k++) {
            const double *left = sums->left + term.left + k * shape.height;
            const double *right = sums->right + term.right + k * shape.width;
            PL_UNROLL
            for (int e = 0; e < PL_TILE_ENTRIES; e++)
                sum[e] += left[shape.row[e / PL_TILE]] * right[shape.column[e % PL_TILE]];
        }
        if (term.depth > 0 || term.left < 0)
            continue;
        const double *carried = sums->carried + term.left;
        PL_UNROLL
        for (int e = 0; e < PL_TILE_ENTRIES; e++)
            sum[e] += sums->sign *
                      carried[shape.row[e / PL_TILE] * shape.width + shape.column[e % PL_TILE]];
    }
}

PL_SHARED void pl_store_blocks(const pl_block_sums *sums, int64_t block, int tile,
                               const double *sum)
{
    const pl_block_matrix *matrix = &sums->matrix;
    pl_tile_shape shape = pl_shape_of_tile(matrix, block, tile);
    int64_t place = matrix->place[block];
    PL_UNROLL
    for (int e = 0; e < PL_TILE_ENTRIES; e++)
        pl_store_real(matrix->storage, matrix->values,
                      place + shape.row[e / PL_TILE] * shape.width + shape.column[e % PL_TILE],
                      sums->sign * sum[e]);
}

typedef struct pl_dense_copy {
    pl_block_matrix matrix;
    double *dense; /* column-major, and zero; gets the lower triangle */
} pl_dense_copy;

PL_SHARED void pl_step_spread_blocks(const pl_dense_copy *copy, int64_t block)
{
    const pl_block_matrix *matrix = &copy->matrix;
    const pl_axis *axis = &matrix->axis;
    const double *values = (const double *)matrix->values + matrix->place[block];
    int height = pl_size_of(axis, matrix->row[block]);
    int width = pl_size_of(axis, matrix->column[block]);
    double *corner = copy->dense + axis->offset[matrix->row[block]] * axis->size +
                     axis->offset[matrix->column[block]];
    for (int i = 0; i < height; i++)
        for (int j = 0; j < width; j++)
            corner[i * axis->size + j] = values[i * width + j];
}

/* The terms that carry over a sparse matrix's upper triangle, or only its diagonal blocks. */
typedef struct pl_row_terms {
    pl_sparse_pattern pattern;
    bool only_diagonal;
    int32_t *first_term; /* of each row */
    pl_terms terms;
} pl_row_terms;

PL_SHARED bool pl_row_term_is_wanted(const pl_row_terms *job, int64_t row, int64_t block)
{
    int32_t column = job->pattern.column[block];
    return column == row || (column > row && !job->only_diagonal);
}

PL_SHARED void pl_step_count_row_terms(const pl_row_terms *job, int64_t row)
{
    const int32_t *start = job->pattern.row_start;
    int32_t count = 1;
    for (int64_t block = start[row]; block < start[row + 1]; block++)
        count += pl_row_term_is_wanted(job, row, block);
    job->first_term[row] = count;
}

PL_SHARED void pl_step_list_row_terms(const pl_row_terms *job, int64_t row)
{
    const pl_sparse_pattern *pattern = &job->pattern;
    int64_t index = job->first_term[row];
    pl_put_term(&job->terms, index++, row, row, -1, -1, 0);
    for (int64_t block = pattern->row_start[row]; block < pattern->row_start[row + 1]; block++)
        if (pl_row_term_is_wanted(job, row, block))
            pl_put_term(&job->terms, index++, row, pattern->column[block],
                        block * pattern->block_height * pattern->block_width, -1, 0);
}

#endif
