/* Elimination of variables that share no block with each other. */
#include "solvers/blocks/elimination.h"

/* A variable is chosen in one round, and rules its neighbours out in the next. */
enum { CHOICE_ROUNDS = 7 };

static pl_elimination link_variables(pl_engine *engine, const pl_block_matrix *matrix)
{
    int64_t variables = matrix->axis.variables;
    if (engine->status == PL_OK && 2 * matrix->blocks > INT32_MAX)
        engine->status = pl_fail(engine->context, PL_UNSUPPORTED, "the matrix has too many blocks");
    int64_t count = 2 * (matrix->blocks - variables);
    int32_t *start = PL_LASTING(engine, int32_t, variables + 2);
    pl_arena_cursor cursor = engine->scratch.cursor;
    pl_link_search search = {.matrix = *matrix, .links = PL_LASTING(engine, pl_link, count)};
    search.owner = PL_SCRATCH(engine, int32_t, 2 * matrix->blocks);
    search.order = PL_SCRATCH(engine, int32_t, 2 * matrix->blocks);
    PL_EACH(engine, key_links, matrix->blocks, &search);
    pl_engine_group(engine, NULL, 2 * matrix->blocks, search.owner, variables + 1, start,
                    search.order);
    PL_EACH(engine, gather_links, count, &search);
    pl_engine_rewind(engine, &engine->scratch, cursor);
    pl_lists lists = pl_engine_lists(engine, variables, start, count);
    return (pl_elimination){.matrix = *matrix, .lists = lists, .links = search.links};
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
    if (kept->variables < axis->variables) {
        elimination->pivots = PL_LASTING(engine, double, axis->size *pl_pivot_pitch(axis));
        elimination->whitened = PL_LASTING(engine, double, elimination->matrix.entries);
    }
    return *elimination;
}

pl_elimination pl_eliminate_last(pl_engine *engine, const pl_block_matrix *matrix, int64_t first)
{
    return number_kept(engine, (pl_numbering){link_variables(engine, matrix), NULL, first});
}

pl_elimination pl_eliminate_sparsest(pl_engine *engine, const pl_block_matrix *matrix,
                                     uint32_t salt)
{
    int64_t variables = matrix->axis.variables;
    pl_choice choice = {.elimination = link_variables(engine, matrix), .salt = salt};
    choice.most_links = variables > 0 ? choice.elimination.lists.terms / variables + 1 : 0;
    pl_arena_cursor cursor = engine->scratch.cursor;
    uint8_t *states[2];
    for (int i = 0; i < 2; i++)
        states[i] = PL_SCRATCH(engine, uint8_t, variables);
    pl_engine_fill(engine, states[0], PL_UNDECIDED, variables);
    for (int round = 0; round < CHOICE_ROUNDS; round++) {
        choice.before = states[round % 2];
        choice.after = states[1 - round % 2];
        PL_EACH(engine, choose_independent, variables, &choice);
    }
    pl_elimination elimination =
        number_kept(engine, (pl_numbering){choice.elimination, choice.after, 0});
    pl_engine_rewind(engine, &engine->scratch, cursor);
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

pl_assembly pl_assemble_reduced(pl_engine *engine, pl_reduced_terms counted)
{
    pl_arena_cursor cursor = engine->scratch.cursor;
    counted.terms = pl_terms_take(engine, counted.terms.count);
    PL_EACH(engine, list_reduced_terms, term_sources(&counted.elimination), &counted);
    pl_assembly assembly =
        pl_assembly_create(engine, counted.elimination.kept, counted.terms, PL_F64);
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
