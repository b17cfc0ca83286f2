/* The steps that eliminate variables which share no block with each other.
 *
 * With the kept variables first, A = [B E; E' C] and C is block diagonal. If C^-1 = W'W and
 * G = W E', the reduced matrix is S = B - G'G. */
#ifndef PL_BLOCKS_ELIMINATION_STEPS_H
#define PL_BLOCKS_ELIMINATION_STEPS_H

#include "solvers/blocks/assembly_steps.h"
#include "solvers/shared/small_blocks.h"

/* An off-diagonal block, seen from one of its two variables. */
typedef struct pl_link {
    int32_t owner, other, place;
} pl_link;

typedef struct pl_elimination {
    pl_block_matrix matrix;
    pl_lists lists; /* of each variable's links, by rising `other` */
    pl_link *links;
    pl_axis kept;
    int32_t *kept_index;  /* of each variable; meaningless if it is eliminated */
    int32_t *kept_offset; /* of each variable in a reduced vector; -1 if it is eliminated */
    double *pivots;       /* W */
    double *whitened;     /* G, row-major, each block at the place of its block of E */
} pl_elimination;

PL_SHARED bool pl_is_kept(const pl_elimination *elimination, int64_t variable)
{
    return elimination->kept_offset[variable] >= 0;
}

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

/* Block b gives the candidates 2 b and 2 b + 1; those of the diagonal sort after all others. */
typedef struct pl_link_search {
    pl_block_matrix matrix;
    int32_t *owner, *order;
    pl_link *links;
} pl_link_search;

PL_SHARED void pl_step_key_links(const pl_link_search *search, int64_t block)
{
    int32_t row = search->matrix.row[block];
    int32_t column = search->matrix.column[block];
    int32_t none = (int32_t)search->matrix.axis.variables;
    search->owner[2 * block] = row == column ? none : row;
    search->owner[2 * block + 1] = row == column ? none : column;
}

PL_SHARED void pl_step_gather_links(const pl_link_search *search, int64_t index)
{
    int32_t candidate = search->order[index];
    pl_link link = {search->owner[candidate], search->owner[candidate ^ 1],
                    search->matrix.place[candidate / 2]};
    search->links[index] = link;
}

enum { PL_UNDECIDED, PL_CHOSEN, PL_PASSED_OVER };

/* One round of the search for an independent set. */
typedef struct pl_choice {
    pl_elimination elimination;
    int64_t most_links;
    uint32_t salt;
    const uint8_t *before;
    uint8_t *after;
} pl_choice;

/* Few links come first, as they cause the least fill. The scramble is one to one, so there are no
 * ties, and it keeps a chain from being decided one variable a round. */
PL_SHARED uint64_t pl_precedence(const pl_choice *choice, int64_t variable)
{
    const int32_t *start = choice->elimination.lists.start;
    uint32_t bits = ((uint32_t)variable + choice->salt) * 0x9E3779B1U;
    return (uint64_t)(start[variable + 1] - start[variable]) << 32 | bits;
}

PL_SHARED uint8_t pl_decide(const pl_choice *choice, int64_t variable)
{
    const int32_t *start = choice->elimination.lists.start;
    if (start[variable + 1] - start[variable] > choice->most_links)
        return PL_PASSED_OVER;
    uint64_t own = pl_precedence(choice, variable);
    uint8_t decision = PL_CHOSEN;
    for (int64_t link = start[variable]; link < start[variable + 1]; link++) {
        int32_t other = choice->elimination.links[link].other;
        if (choice->before[other] == PL_CHOSEN)
            return PL_PASSED_OVER;
        if (choice->before[other] == PL_UNDECIDED && pl_precedence(choice, other) < own)
            decision = PL_UNDECIDED;
    }
    return decision;
}

PL_SHARED void pl_step_choose_independent(const pl_choice *choice, int64_t variable)
{
    uint8_t state = choice->before[variable];
    choice->after[variable] = state == PL_UNDECIDED ? pl_decide(choice, variable) : state;
}

typedef struct pl_numbering {
    pl_elimination elimination;
    const uint8_t *states; /* or NULL, to keep the variables before `first_eliminated` */
    int64_t first_eliminated;
} pl_numbering;

PL_SHARED bool pl_will_be_kept(const pl_numbering *job, int64_t variable)
{
    return job->states ? job->states[variable] != PL_CHOSEN : variable < job->first_eliminated;
}

PL_SHARED void pl_step_mark_kept(const pl_numbering *job, int64_t variable)
{
    job->elimination.kept_index[variable] = pl_will_be_kept(job, variable);
}

PL_SHARED void pl_step_measure_kept(const pl_numbering *job, int64_t variable)
{
    const pl_elimination *elimination = &job->elimination;
    if (pl_will_be_kept(job, variable))
        elimination->kept.offset[elimination->kept_index[variable]] =
            pl_size_of(&elimination->matrix.axis, variable);
}

PL_SHARED void pl_step_place_kept(const pl_numbering *job, int64_t variable)
{
    const pl_elimination *elimination = &job->elimination;
    elimination->kept_offset[variable] =
        pl_will_be_kept(job, variable) ? elimination->kept.offset[elimination->kept_index[variable]]
                                       : -1;
}

/* Picks out the links that have an eliminated end. */
typedef struct pl_link_filter {
    pl_elimination elimination;
    int32_t *place; /* first 1 for such a link, then the offsets of that */
    int32_t *start;
    pl_link *links;
} pl_link_filter;

PL_SHARED void pl_step_mark_cut_links(const pl_link_filter *filter, int64_t index)
{
    const pl_elimination *elimination = &filter->elimination;
    pl_link link = elimination->links[index];
    filter->place[index] =
        !pl_is_kept(elimination, link.owner) || !pl_is_kept(elimination, link.other);
}

/* Indices run over the links, then over the offsets of their lists. */
PL_SHARED void pl_step_gather_cut_links(const pl_link_filter *filter, int64_t index)
{
    const pl_lists *all = &filter->elimination.lists;
    int64_t list = index - all->terms;
    if (list >= 0)
        filter->start[list] = filter->place[all->start[list]];
    else if (filter->place[index + 1] > filter->place[index])
        filter->links[filter->place[index]] = filter->elimination.links[index];
}

/* The terms of S. Indices run over the blocks, which carry B over, then over the links, which pair
 * a block of G with itself and with those after it. */
typedef struct pl_reduced_terms {
    pl_elimination elimination;
    bool only_diagonal;
    int32_t *first_term;
    pl_terms terms;
} pl_reduced_terms;

PL_SHARED void pl_step_count_reduced_terms(const pl_reduced_terms *job, int64_t index)
{
    const pl_elimination *elimination = &job->elimination;
    int64_t link = index - elimination->matrix.blocks;
    if (link < 0) {
        int32_t row = elimination->matrix.row[index];
        int32_t column = elimination->matrix.column[index];
        job->first_term[index] = pl_is_kept(elimination, row) && pl_is_kept(elimination, column) &&
                                 (row == column || !job->only_diagonal);
        return;
    }
    int32_t owner = elimination->links[link].owner;
    int32_t partners = job->only_diagonal ? 1 : elimination->lists.start[owner + 1] - (int32_t)link;
    job->first_term[index] = pl_is_kept(elimination, owner) ? 0 : partners;
}

PL_SHARED void pl_step_list_reduced_terms(const pl_reduced_terms *job, int64_t index)
{
    const pl_block_matrix *matrix = &job->elimination.matrix;
    const int32_t *kept_index = job->elimination.kept_index;
    int64_t first = job->first_term[index];
    int64_t count = job->first_term[index + 1] - first;
    if (index < matrix->blocks) {
        if (count > 0)
            pl_put_term(&job->terms, first, kept_index[matrix->row[index]],
                        kept_index[matrix->column[index]], matrix->place[index], -1, 0);
        return;
    }
    const pl_link *links = job->elimination.links + (index - matrix->blocks);
    for (int64_t k = 0; k < count; k++)
        pl_put_term(&job->terms, first + k, kept_index[links[0].other], kept_index[links[k].other],
                    links[0].place, links[k].place, pl_size_of(&matrix->axis, links[0].owner));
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
