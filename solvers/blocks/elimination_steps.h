/* The steps that find the structure of an elimination of variables that share no block.
 *
 * With the kept variables first, A = [B E; E' C] and C is block diagonal. If C^-1 = W'W and
 * G = W E', the reduced matrix is S = B - G'G. */
#ifndef PL_BLOCKS_ELIMINATION_STEPS_H
#define PL_BLOCKS_ELIMINATION_STEPS_H

#include "solvers/blocks/assembly_steps.h"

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

#endif
