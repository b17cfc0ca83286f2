/* Finds a block matrix's structure by sorting its terms, and sums them without atomics. */
#include "solvers/blocks/assembly.h"

pl_axis pl_axis_create(pl_engine *engine, int64_t variables, const int32_t *sizes, int same_size)
{
    pl_axis axis = {.variables = variables, .offset = PL_LASTING(engine, int32_t, variables + 1)};
    pl_axis_layout layout = {sizes, same_size, axis.offset, PL_SCRATCH(engine, uint32_t, 1)};
    uint32_t narrowness = PL_NO_FAULT;
    pl_engine_fill(engine, layout.narrowness, 0xff, sizeof narrowness);
    PL_EACH(engine, measure_variables, variables, &layout);
    axis.size = pl_engine_offsets(engine, variables, axis.offset);
    pl_engine_read(engine, &narrowness, layout.narrowness, sizeof narrowness);
    axis.widest = narrowness < PL_MAX_VARIABLE_SIZE ? PL_MAX_VARIABLE_SIZE - (int)narrowness : 1;
    return axis;
}

pl_terms pl_terms_take(pl_engine *engine, int64_t count)
{
    pl_terms terms = {.count = count};
    terms.row = PL_SCRATCH(engine, int32_t, count);
    terms.column = PL_SCRATCH(engine, int32_t, count);
    terms.term = PL_SCRATCH(engine, pl_term, count);
    return terms;
}

pl_assembly pl_assembly_create(pl_engine *engine, pl_axis axis, pl_terms terms,
                               int64_t shared_entries)
{
    pl_arena_cursor cursor = engine->scratch.cursor;
    int32_t *start = PL_SCRATCH(engine, int32_t, axis.variables + 1);
    int32_t *by_row = PL_SCRATCH(engine, int32_t, terms.count + 1);
    int32_t *order = PL_SCRATCH(engine, int32_t, terms.count);
    pl_engine_group(engine, NULL, terms.count, terms.row, axis.variables, start, by_row);
    pl_engine_group(engine, by_row, terms.count, terms.column, axis.variables, start, order);

    pl_block_search search = {
        .terms = terms, .order = order, .block = by_row, .shared_entries = shared_entries};
    PL_EACH(engine, mark_blocks, terms.count, &search);
    int64_t blocks = pl_engine_offsets(engine, terms.count, search.block);
    pl_block_matrix *matrix = &search.matrix;
    *matrix = (pl_block_matrix){.axis = axis, .blocks = blocks, .storage = PL_F64};
    matrix->column_start = PL_LASTING(engine, int32_t, axis.variables + 1);
    matrix->row = PL_LASTING(engine, int32_t, blocks);
    matrix->column = PL_LASTING(engine, int32_t, blocks);
    matrix->place = PL_LASTING(engine, int32_t, blocks + 1);
    search.term_start = PL_LASTING(engine, int32_t, blocks + 1);
    search.sorted = PL_LASTING(engine, pl_term, terms.count);
    PL_EACH(engine, gather_blocks, terms.count + 1, &search);
    pl_engine_rewind(engine, &engine->scratch, cursor);

    matrix->entries = shared_entries + pl_engine_offsets(engine, blocks, matrix->place);
    if (shared_entries > 0)
        PL_EACH(engine, share_places, blocks, &search);
    pl_lists lists = pl_engine_lists(engine, blocks, search.term_start, terms.count);
    return (pl_assembly){*matrix, lists, search.sorted};
}

void pl_assembly_take_values(pl_engine *engine, pl_assembly *assembly, pl_precision storage)
{
    pl_block_matrix *matrix = &assembly->matrix;
    matrix->storage = storage;
    matrix->values =
        pl_engine_take(engine, &engine->lasting, matrix->entries, pl_real_size(storage));
}

pl_assembly pl_assembly_of_rows(pl_engine *engine, pl_axis axis, const pl_sparse_pattern *pattern,
                                bool only_diagonal)
{
    pl_arena_cursor cursor = engine->scratch.cursor;
    pl_row_terms job = {.pattern = *pattern, .only_diagonal = only_diagonal};
    job.first_term = PL_SCRATCH(engine, int32_t, axis.variables + 1);
    PL_EACH(engine, count_row_terms, axis.variables, &job);
    job.terms = pl_terms_take(engine, pl_engine_offsets(engine, axis.variables, job.first_term));
    PL_EACH(engine, list_row_terms, axis.variables, &job);
    pl_assembly assembly = pl_assembly_create(engine, axis, job.terms, 0);
    pl_engine_rewind(engine, &engine->scratch, cursor);
    return assembly;
}

void pl_assembly_sum(pl_engine *engine, const pl_assembly *assembly, const double *carried,
                     double sign, const double *left, const double *right)
{
    int across = pl_tiles_in(assembly->matrix.axis.widest);
    pl_block_sums sums = {
        assembly->matrix, assembly->lists.start, assembly->terms, carried, left, right, sign};
    PL_SUM(engine, blocks, &assembly->lists, across * across, &sums);
}
