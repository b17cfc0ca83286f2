/* Elimination of variables that share no block with each other. */
#include "solvers/blocks/elimination.h"

/* A variable is chosen in one round, and rules its neighbours out in the next. */
enum { CHOICE_ROUNDS = 7 };

/* Levels that touch less than one variable in this many would run out before they got far. */
enum { MEAGRE_PART = 3 };

/* The links go in `arena`, and their lists are not yet prepared for sums. */
static pl_elimination link_variables(pl_engine *engine, const pl_block_matrix *matrix,
                                     pl_arena *arena)
{
    int64_t variables = matrix->axis.variables;
    if (engine->status == PL_OK && 2 * matrix->blocks > INT32_MAX)
        engine->status = pl_fail(engine->context, PL_UNSUPPORTED, "the matrix has too many blocks");
    int64_t count = 2 * (matrix->blocks - variables);
    int32_t *start = pl_engine_take(engine, arena, variables + 2, sizeof *start);
    pl_link_search search = {.matrix = *matrix,
                             .links = pl_engine_take(engine, arena, count, sizeof(pl_link))};
    pl_arena_cursor cursor = engine->scratch.cursor;
    search.owner = PL_SCRATCH(engine, int32_t, 2 * matrix->blocks);
    search.order = PL_SCRATCH(engine, int32_t, 2 * matrix->blocks);
    PL_EACH(engine, key_links, matrix->blocks, &search);
    pl_engine_group(engine, NULL, 2 * matrix->blocks, search.owner, variables + 1, start,
                    search.order);
    PL_EACH(engine, gather_links, count, &search);
    pl_engine_rewind(engine, &engine->scratch, cursor);
    pl_lists lists = {.count = variables, .terms = count, .start = start};
    return (pl_elimination){.matrix = *matrix, .lists = lists, .links = search.links};
}

/* Moves the links that have an eliminated end to lasting memory, and drops the others. */
static void keep_cut_links(pl_engine *engine, pl_elimination *elimination)
{
    pl_lists all = elimination->lists;
    pl_link_filter filter = {.elimination = *elimination,
                             .place = PL_SCRATCH(engine, int32_t, all.terms + 1)};
    PL_EACH(engine, mark_cut_links, all.terms, &filter);
    int64_t count = pl_engine_offsets(engine, all.terms, filter.place);
    filter.start = PL_LASTING(engine, int32_t, all.count + 1);
    filter.links = elimination->links = PL_LASTING(engine, pl_link, count);
    PL_EACH(engine, gather_cut_links, all.terms + all.count + 1, &filter);
    elimination->lists = pl_engine_lists(engine, all.count, filter.start, count);
}

static pl_elimination number_kept(pl_engine *engine, pl_numbering job)
{
    pl_elimination *elimination = &job.elimination;
    const pl_axis *axis = &elimination->matrix.axis;
    pl_axis *kept = &elimination->kept;
    elimination->kept_index = PL_LASTING(engine, int32_t, axis->variables + 1);
    elimination->kept_offset = PL_LASTING(engine, int32_t, axis->variables);
    PL_EACH(engine, mark_kept, axis->variables, &job);
    kept->variables = pl_engine_offsets(engine, axis->variables, elimination->kept_index);
    kept->widest = axis->widest;
    kept->offset = PL_LASTING(engine, int32_t, kept->variables + 1);
    PL_EACH(engine, measure_kept, axis->variables, &job);
    kept->size = pl_engine_offsets(engine, kept->variables, kept->offset);
    PL_EACH(engine, place_kept, axis->variables, &job);
    if (kept->variables < axis->variables)
        elimination->pivots = PL_LASTING(engine, double, axis->size *pl_pivot_pitch(axis));
    return *elimination;
}

pl_elimination pl_eliminate_last(pl_engine *engine, const pl_block_matrix *matrix, int64_t first)
{
    pl_elimination linked = link_variables(engine, matrix, &engine->lasting);
    linked.lists =
        pl_engine_lists(engine, linked.lists.count, linked.lists.start, linked.lists.terms);
    if (first < matrix->axis.variables)
        linked.whitened = PL_LASTING(engine, double, matrix->entries);
    return number_kept(engine, (pl_numbering){linked, NULL, first});
}

static pl_elimination eliminate_independent(pl_engine *engine, pl_choice choice)
{
    int64_t variables = choice.elimination.matrix.axis.variables;
    uint8_t *states[2];
    for (int i = 0; i < 2; i++)
        states[i] = PL_SCRATCH(engine, uint8_t, variables);
    pl_engine_fill(engine, states[0], PL_UNDECIDED, variables);
    for (int round = 0; round < CHOICE_ROUNDS; round++) {
        choice.before = states[round % 2];
        choice.after = states[1 - round % 2];
        PL_EACH(engine, choose_independent, variables, &choice);
    }
    return number_kept(engine, (pl_numbering){choice.elimination, choice.after, 0});
}

/* Whether the eliminated variables and their neighbours are but a small part of the matrix. */
static bool is_meagre(const pl_elimination *elimination, int64_t most_links)
{
    int64_t variables = elimination->matrix.axis.variables;
    return (variables - elimination->kept.variables) * (most_links + 1) * MEAGRE_PART < variables;
}

pl_elimination pl_eliminate_sparsest(pl_engine *engine, const pl_block_matrix *matrix, double reach,
                                     uint32_t salt)
{
    pl_arena_cursor scratch = engine->scratch.cursor;
    pl_arena_cursor lasting = engine->lasting.cursor;
    pl_elimination linked = link_variables(engine, matrix, &engine->scratch);
    int64_t variables = matrix->axis.variables;
    double mean = variables > 0 ? (double)linked.lists.terms / (double)variables : 0;
    pl_choice choice = {
        .elimination = linked, .most_links = (int64_t)(reach * mean) + 1, .salt = salt};
    pl_elimination elimination = eliminate_independent(engine, choice);
    if (choice.most_links <= (int64_t)mean && is_meagre(&elimination, choice.most_links)) {
        pl_engine_rewind(engine, &engine->lasting, lasting);
        choice.most_links = (int64_t)mean + 1;
        elimination = eliminate_independent(engine, choice);
    }
    keep_cut_links(engine, &elimination);
    pl_engine_rewind(engine, &engine->scratch, scratch);
    return elimination;
}

static int64_t term_sources(const pl_elimination *elimination)
{
    return elimination->matrix.blocks + elimination->lists.terms;
}

pl_reduced_terms pl_count_reduced(pl_engine *engine, const pl_elimination *elimination,
                                  bool only_diagonal)
{
    int64_t sources = term_sources(elimination);
    pl_reduced_terms job = {.elimination = *elimination, .only_diagonal = only_diagonal};
    job.first_term = PL_SCRATCH(engine, int32_t, sources + 1);
    PL_EACH(engine, count_reduced_terms, sources, &job);
    job.terms.count = pl_engine_try_offsets(engine, sources, job.first_term);
    return job;
}

pl_assembly pl_assemble_reduced(pl_engine *engine, pl_reduced_terms counted, bool in_place)
{
    pl_arena_cursor cursor = engine->scratch.cursor;
    counted.terms = pl_terms_take(engine, counted.terms.count);
    PL_EACH(engine, list_reduced_terms, term_sources(&counted.elimination), &counted);
    pl_assembly assembly = pl_assembly_create(engine, counted.elimination.kept, counted.terms,
                                              in_place ? counted.elimination.matrix.entries : 0);
    pl_engine_rewind(engine, &engine->scratch, cursor);
    return assembly;
}

void pl_elimination_factor(pl_engine *engine, const pl_elimination *elimination, pl_fault fault)
{
    if (!elimination->pivots)
        return;
    pl_pivot_update update = {*elimination, &engine->faults->word[fault]};
    PL_EACH(engine, factor_pivots, elimination->matrix.axis.variables, &update);
    PL_EACH(engine, whiten_links, elimination->lists.terms, elimination);
}

void pl_elimination_reduce(pl_engine *engine, const pl_elimination *elimination,
                           const pl_assembly *reduced)
{
    pl_assembly_sum(engine, reduced, elimination->matrix.values, -1, elimination->whitened,
                    elimination->whitened);
}

static void sum_rows(pl_engine *engine, const pl_row_sums *job)
{
    const pl_elimination *elimination = &job->elimination;
    PL_SUM(engine, rows, &elimination->lists, pl_tiles_in(elimination->matrix.axis.widest), job);
}

void pl_elimination_forward(pl_engine *engine, const pl_elimination *elimination, const double *b,
                            double *work, double *reduced_b)
{
    PL_EACH(engine, solve_pivots, elimination->matrix.axis.variables,
            &(pl_pivot_solve){*elimination, b, NULL, work});
    sum_rows(engine, &(pl_row_sums){*elimination, PL_ROWS_FORWARD, b, work, reduced_b});
}

void pl_elimination_backward(pl_engine *engine, const pl_elimination *elimination, const double *b,
                             const double *reduced_x, double *x)
{
    if (elimination->pivots)
        sum_rows(engine, &(pl_row_sums){*elimination, PL_ROWS_BACKWARD, b, reduced_x, x});
    PL_EACH(engine, solve_pivots, elimination->matrix.axis.variables,
            &(pl_pivot_solve){*elimination, x, reduced_x, x});
}

void pl_elimination_multiply(pl_engine *engine, const pl_elimination *elimination, const double *in,
                             double *work, double *out)
{
    pl_elimination_backward(engine, elimination, NULL, in, work);
    sum_rows(engine, &(pl_row_sums){*elimination, PL_ROWS_PRODUCT, NULL, work, out});
}
