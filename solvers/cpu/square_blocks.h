/* Sums a block between two poses or points all at once. A processor keeps such a block in vector
 * registers, where a GPU's thread has room only for a tile of it. */
#ifndef PL_CPU_SQUARE_BLOCKS_H
#define PL_CPU_SQUARE_BLOCKS_H

#include "solvers/blocks/steps.h"
#include "solvers/cpu/camera_row.h"

typedef double pl_pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double))));

/* A row of 3 numbers is a pair and one more; a row of 6 is a pair and a quad. */
typedef struct pl_short_row {
    pl_pair pair;
    double single;
    pl_quad quad;
} pl_short_row;

PL_CPU_INLINE void pl_short_row_add(int size, double factor, const double *row, pl_short_row *sum)
{
    sum->pair += factor * *(const pl_pair *)row;
    if (size == PL_SMALL_SIZE)
        sum->single += factor * row[2];
    else
        sum->quad += factor * *(const pl_quad *)(row + 2);
}

PL_CPU_INLINE void pl_short_row_store(int size, double factor, const pl_short_row *sum, double *row)
{
    *(pl_pair *)row = factor * sum->pair;
    if (size == PL_SMALL_SIZE)
        row[2] = factor * sum->single;
    else
        *(pl_quad *)(row + 2) = factor * sum->quad;
}

PL_CPU_INLINE void pl_sum_square(int size, const pl_block_sums *sums, int64_t block,
                                 pl_term_run run)
{
    pl_short_row rows[PL_MEDIUM_SIZE] = {0};
    for (int64_t index = run.first; index < run.end; index++) {
        pl_term term = sums->terms[index];
        for (int k = 0; k < term.depth; k++) {
            const double *left = sums->left + term.left + k * size;
            const double *right = sums->right + term.right + k * size;
            PL_UNROLL
            for (int i = 0; i < size; i++)
                pl_short_row_add(size, left[i], right, &rows[i]);
        }
        if (term.depth > 0 || term.left < 0)
            continue;
        PL_UNROLL
        for (int i = 0; i < size; i++)
            pl_short_row_add(size, sums->sign, sums->carried + term.left + i * size, &rows[i]);
    }
    double *values = (double *)sums->matrix.values + sums->matrix.place[block];
    PL_UNROLL
    for (int i = 0; i < size; i++)
        pl_short_row_store(size, sums->sign, &rows[i], values + i * size);
}

/* The blocks of a matrix that is summed in place lie far apart, so they are asked for early. */
PL_CPU_INLINE void pl_prefetch_block(const pl_block_sums *sums, int64_t block)
{
    enum { LINE = 8 };
    const pl_block_matrix *matrix = &sums->matrix;
    if (sums->carried != matrix->values || block >= matrix->blocks || pl_is_untouched(sums, block))
        return;
    const double *values = sums->carried + matrix->place[block];
    int entries = pl_size_of(&matrix->axis, matrix->row[block]) *
                  pl_size_of(&matrix->axis, matrix->column[block]);
    for (int i = 0; i < entries; i += LINE)
        __builtin_prefetch(values + i, 1);
    __builtin_prefetch(values + entries - 1, 1);
}

/* False, with nothing done, for a block of any other shape or with no tiles to sum. */
PL_CPU_INLINE bool pl_sum_if_square(const pl_block_sums *sums, int64_t block, int tiles,
                                    pl_term_run run)
{
    enum { PREFETCH_DISTANCE = 16 };
    pl_prefetch_block(sums, block + PREFETCH_DISTANCE);
    if (tiles == 0)
        return false;
    const pl_block_matrix *matrix = &sums->matrix;
    int size = pl_size_of(&matrix->axis, matrix->row[block]);
    if (matrix->storage != PL_F64 || size != pl_size_of(&matrix->axis, matrix->column[block]))
        return false;
    if (size == PL_SMALL_SIZE)
        pl_sum_square(PL_SMALL_SIZE, sums, block, run);
    else if (size == PL_MEDIUM_SIZE)
        pl_sum_square(PL_MEDIUM_SIZE, sums, block, run);
    return size == PL_SMALL_SIZE || size == PL_MEDIUM_SIZE;
}

#endif
