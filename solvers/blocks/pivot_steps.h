/* The arithmetic of an elimination: factors of its pivots, and substitution with them. */
#ifndef PL_BLOCKS_PIVOT_STEPS_H
#define PL_BLOCKS_PIVOT_STEPS_H

#include "solvers/blocks/elimination_steps.h"
#include "solvers/shared/small_blocks.h"

/* A packed triangle needs no more than this for each of its rows. */
PL_SHARED int pl_pivot_pitch(const pl_axis *axis)
{
    return axis->widest / 2 + 1;
}

PL_SHARED int64_t pl_pivot_place(const pl_axis *axis, int64_t variable)
{
    return (int64_t)axis->offset[variable] * pl_pivot_pitch(axis);
}

PL_SHARED const double *pl_pivot_of(const pl_elimination *elimination, int64_t variable)
{
    return elimination->pivots + pl_pivot_place(&elimination->matrix.axis, variable);
}

PL_SHARED pl_status pl_factor_block(int size, const double *block, double *factor)
{
    for (int i = 0; i < size; i++)
        for (int j = 0; j <= i; j++)
            factor[pl_packed(i, j)] = block[j * size + i];
    return pl_block_invert_factor(size, factor);
}

/* Points and poses have the sizes 3 and 6, for which constant loops keep a block in registers. */
enum { PL_SMALL_SIZE = 3, PL_MEDIUM_SIZE = 6 };

PL_SHARED pl_status pl_factor_in_registers(int size, const double *block, double *factor)
{
    double own[PL_PACKED_SIZE(PL_MEDIUM_SIZE)];
    pl_status status = pl_factor_block(size, block, own);
    for (int i = 0; i < PL_PACKED_SIZE(size); i++)
        factor[i] = own[i];
    return status;
}

/* Makes the inverted factor of a variable's diagonal block, at its place among `factors`. A failure
 * raises `fault` with the block's first unknown. */
PL_SHARED void pl_factor_diagonal(const pl_block_matrix *matrix, int64_t variable, double *factors,
                                  uint32_t *fault)
{
    int size = pl_size_of(&matrix->axis, variable);
    const double *block = (const double *)matrix->values + pl_diagonal_place(matrix, variable);
    double *factor = factors + pl_pivot_place(&matrix->axis, variable);
    pl_status status = PL_OK;
    if (size == PL_SMALL_SIZE)
        status = pl_factor_in_registers(PL_SMALL_SIZE, block, factor);
    else if (size == PL_MEDIUM_SIZE)
        status = pl_factor_in_registers(PL_MEDIUM_SIZE, block, factor);
    else
        status = pl_factor_block(size, block, factor);
    if (status != PL_OK)
        pl_keep_least(fault, matrix->axis.offset[variable] + 1);
}

typedef struct pl_pivot_update {
    pl_elimination elimination;
    uint32_t *fault;
} pl_pivot_update;

PL_SHARED void pl_step_factor_pivots(const pl_pivot_update *job, int64_t variable)
{
    const pl_elimination *elimination = &job->elimination;
    if (!pl_is_kept(elimination, variable))
        pl_factor_diagonal(&elimination->matrix, variable, elimination->pivots, job->fault);
}

/* A link's block, with the owner's unknowns as its rows. */
typedef struct pl_link_view {
    const double *values;
    int width, row_stride, column_stride;
} pl_link_view;

PL_SHARED pl_link_view pl_view_link(const pl_block_matrix *matrix, pl_link link, int height)
{
    int width = pl_size_of(&matrix->axis, link.other);
    bool stored_so = link.owner <= link.other;
    pl_link_view view = {(const double *)matrix->values + link.place, width, stored_so ? width : 1,
                         stored_so ? 1 : height};
    return view;
}

PL_SHARED void pl_step_whiten_links(const pl_elimination *elimination, int64_t index)
{
    pl_link link = elimination->links[index];
    if (pl_is_kept(elimination, link.owner))
        return;
    int height = pl_size_of(&elimination->matrix.axis, link.owner);
    pl_link_view view = pl_view_link(&elimination->matrix, link, height);
    const double *pivot = pl_pivot_of(elimination, link.owner);
    for (int i = 0; i < height; i++) {
        for (int j = 0; j < view.width; j++) {
            double sum = 0;
            for (int k = 0; k <= i; k++)
                sum += pivot[pl_packed(i, k)] *
                       view.values[k * view.row_stride + j * view.column_stride];
            elimination->whitened[link.place + i * view.width + j] = sum;
        }
    }
}

/* x = C^-1 b where variables are eliminated; elsewhere x is `kept`, unless that is NULL. */
typedef struct pl_pivot_solve {
    pl_elimination elimination;
    const double *b, *kept;
    double *x; /* may be b */
} pl_pivot_solve;

PL_SHARED void pl_solve_in_registers(int size, const double *pivot, const double *b, double *x)
{
    double v[PL_MEDIUM_SIZE];
    for (int i = 0; i < size; i++)
        v[i] = b[i];
    pl_block_solve(size, pivot, v);
    for (int i = 0; i < size; i++)
        x[i] = v[i];
}

PL_SHARED void pl_step_solve_pivots(const pl_pivot_solve *job, int64_t variable)
{
    const pl_elimination *elimination = &job->elimination;
    int64_t first = elimination->matrix.axis.offset[variable];
    int size = pl_size_of(&elimination->matrix.axis, variable);
    if (pl_is_kept(elimination, variable)) {
        for (int i = 0; job->kept && i < size; i++)
            job->x[first + i] = job->kept[elimination->kept_offset[variable] + i];
        return;
    }
    const double *pivot = pl_pivot_of(elimination, variable);
    if (size == PL_SMALL_SIZE) {
        pl_solve_in_registers(PL_SMALL_SIZE, pivot, job->b + first, job->x + first);
    } else if (size == PL_MEDIUM_SIZE) {
        pl_solve_in_registers(PL_MEDIUM_SIZE, pivot, job->b + first, job->x + first);
    } else {
        for (int i = 0; i < size; i++)
            job->x[first + i] = job->b[first + i];
        pl_block_solve(size, pivot, job->x + first);
    }
}

/* Whole vectors have an entry for every unknown, and reduced ones for the kept. */
typedef enum pl_row_pass {
    PL_ROWS_FORWARD,  /* reduced out = b - E x, for a whole x */
    PL_ROWS_BACKWARD, /* the eliminated part of a whole out = b - E' x, for a reduced x */
    PL_ROWS_PRODUCT,  /* reduced out = [B E] x, for a whole x */
} pl_row_pass;

typedef struct pl_row_sums {
    pl_elimination elimination;
    pl_row_pass pass;
    const double *b; /* whole; NULL for zero */
    const double *x;
    double *out;
} pl_row_sums;

PL_SHARED int pl_tiles_rows(const pl_row_sums *job, int64_t variable)
{
    bool wanted = pl_is_kept(&job->elimination, variable) != (job->pass == PL_ROWS_BACKWARD);
    return wanted ? pl_tiles_in(pl_size_of(&job->elimination.matrix.axis, variable)) : 0;
}

PL_SHARED void pl_add_link(const pl_block_matrix *matrix, pl_link link, int height, int tile,
                           const double *x, double *sum)
{
    pl_link_view view = pl_view_link(matrix, link, height);
    for (int j = 0; j < view.width; j++) {
        const double *column = view.values + j * view.column_stride;
        PL_UNROLL
        for (int k = 0; k < PL_TILE; k++)
            sum[k] += column[pl_tile_line(tile, k, height) * view.row_stride] * x[j];
    }
}

PL_SHARED void pl_add_rows(const pl_row_sums *job, int64_t variable, int tile, pl_term_run run,
                           double *sum)
{
    const pl_elimination *elimination = &job->elimination;
    const pl_axis *axis = &elimination->matrix.axis;
    const int32_t *offset = job->pass == PL_ROWS_BACKWARD ? elimination->kept_offset : axis->offset;
    int height = pl_size_of(axis, variable);
    for (int64_t index = run.first; index < run.end; index += run.stride) {
        pl_link link = elimination->links[index];
        if (job->pass != PL_ROWS_FORWARD || !pl_is_kept(elimination, link.other))
            pl_add_link(&elimination->matrix, link, height, tile, job->x + offset[link.other], sum);
    }
}

PL_SHARED void pl_store_rows(const pl_row_sums *job, int64_t variable, int tile, const double *sum)
{
    const pl_block_matrix *matrix = &job->elimination.matrix;
    int height = pl_size_of(&matrix->axis, variable);
    int64_t whole = matrix->axis.offset[variable];
    int64_t first = job->pass == PL_ROWS_BACKWARD ? whole : job->elimination.kept_offset[variable];
    double own[PL_TILE] = {0};
    if (job->pass == PL_ROWS_PRODUCT) {
        pl_link diagonal = {(int32_t)variable, (int32_t)variable,
                            (int32_t)pl_diagonal_place(matrix, variable)};
        pl_add_link(matrix, diagonal, height, tile, job->x + whole, own);
    }
    PL_UNROLL
    for (int k = 0; k < PL_TILE; k++) {
        int i = pl_tile_line(tile, k, height);
        double given = job->b ? job->b[whole + i] : 0;
        job->out[first + i] = job->pass == PL_ROWS_PRODUCT ? own[k] + sum[k] : given - sum[k];
    }
}

#endif
