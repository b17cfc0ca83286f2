/* Runs parallel steps on a machine: memory, statuses, offsets and sorting. */
#include "solvers/blocks/engine.h"

#include <stdlib.h>

void *pl_engine_create(pl_context *context, const pl_machine *machine, size_t bytes, void **self)
{
    pl_engine *engine = *self = calloc(1, bytes);
    if (!engine) {
        pl_fail(context, PL_OUT_OF_MEMORY, "no room in host memory for a plan");
        return NULL;
    }
    engine->context = context;
    engine->machine = machine;
    engine->faults = PL_LASTING(engine, pl_faults, 1);
    engine->notice = PL_LASTING(engine, pl_notice, 1);
    pl_engine_fill(engine, engine->faults, 0xff, sizeof(pl_faults));
    pl_engine_fill(engine, engine->notice, 0, sizeof(pl_notice));
    return engine->status == PL_OK ? engine : NULL;
}

void pl_engine_destroy(void *self)
{
    pl_engine *engine = self;
    pl_arena_release(&engine->lasting, engine->context);
    pl_arena_release(&engine->scratch, engine->context);
    free(engine);
}

pl_status pl_engine_settle(pl_engine *engine)
{
    pl_status status = engine->status;
    engine->status = PL_OK;
    return status;
}

pl_status pl_engine_settle_structure(pl_engine *engine)
{
    pl_notice unused;
    pl_engine_read(engine, &unused, engine->notice, sizeof unused); /* so that nothing is running */
    if (engine->status == PL_OK) {
        pl_arena_release(&engine->scratch, engine->context);
        pl_arena_trim(&engine->lasting, engine->context);
    }
    return pl_engine_settle(engine);
}

pl_status pl_engine_wait(void *self, pl_outcome *outcome)
{
    pl_engine *engine = self;
    pl_notice notice = {0};
    pl_engine_read(engine, &notice, engine->notice, sizeof notice);
    if (notice.status != PL_OK || notice.has_residual) {
        pl_engine_fill(engine, engine->notice, 0, sizeof notice);
        *outcome = notice.outcome;
        outcome->residual = notice.has_residual ? notice.outcome.residual : NAN;
        pl_engine_read(engine, NULL, NULL, 0);
    }
    return engine->status == PL_OK ? notice.status : pl_engine_settle(engine);
}

void *pl_engine_take(pl_engine *engine, pl_arena *arena, int64_t count, size_t element_size)
{
    if (engine->status != PL_OK)
        return NULL;
    size_t bytes = (count > 0 ? count : 1) * element_size;
    void *array = pl_arena_take(arena, engine->context, bytes, engine->machine->chunk_bytes);
    if (!array)
        engine->status = PL_OUT_OF_MEMORY;
    return array;
}

void pl_engine_rewind(pl_engine *engine, pl_arena *arena, pl_arena_cursor cursor)
{
    arena->cursor = cursor;
    if (engine->machine->chunk_bytes == 0)
        pl_arena_trim(arena, engine->context);
}

void pl_engine_fill(pl_engine *engine, void *to, int byte, size_t bytes)
{
    PL_ATTEMPT(engine, engine->machine->fill(engine->context, to, byte, bytes));
}

void pl_engine_read(pl_engine *engine, void *to, const void *from, size_t bytes)
{
    PL_ATTEMPT(engine, engine->machine->read(engine->context, to, from, bytes));
}

int64_t pl_engine_try_offsets(pl_engine *engine, int64_t count, int32_t *sizes)
{
    if (engine->status != PL_OK)
        return 0;
    pl_arena_cursor cursor = engine->scratch.cursor;
    int32_t total = 0;
    engine->machine->exclusive_sum(engine, count + 1, sizes);
    PL_EACH(engine, check_offsets, count, &(pl_offsets_check){sizes, count});
    pl_engine_read(engine, &total, sizes + count, sizeof total);
    pl_engine_rewind(engine, &engine->scratch, cursor);
    return total < 0 ? -1 : total;
}

int64_t pl_engine_offsets(pl_engine *engine, int64_t count, int32_t *sizes)
{
    int64_t total = pl_engine_try_offsets(engine, count, sizes);
    if (total >= 0)
        return total;
    engine->status = pl_fail(engine->context, PL_UNSUPPORTED,
                             "a block matrix would pass %d entries or terms", INT32_MAX);
    return 0;
}

void pl_engine_group(pl_engine *engine, const int32_t *items, int64_t count, const int32_t *key,
                     int64_t keys, int32_t *start, int32_t *sorted)
{
    if (engine->status != PL_OK)
        return;
    pl_arena_cursor cursor = engine->scratch.cursor;
    engine->machine->group(engine, items, count, key, keys, start, sorted);
    pl_engine_rewind(engine, &engine->scratch, cursor);
}

pl_lists pl_engine_lists(pl_engine *engine, int64_t count, const int32_t *start, int64_t terms)
{
    pl_arena_cursor cursor = engine->scratch.cursor;
    pl_long_list_search search = {start, PL_SCRATCH(engine, int32_t, count + 1), NULL};
    PL_EACH(engine, mark_long_lists, count, &search);
    int64_t long_count = pl_engine_offsets(engine, count, search.place);
    if (long_count > 0) {
        search.long_lists = PL_LASTING(engine, int32_t, long_count);
        PL_EACH(engine, gather_long_lists, count, &search);
    }
    pl_engine_rewind(engine, &engine->scratch, cursor);
    return (pl_lists){count, terms, start, long_count, search.long_lists};
}

void pl_engine_clear_fault(pl_engine *engine, pl_fault fault)
{
    pl_engine_fill(engine, &engine->faults->word[fault], 0xff, sizeof(uint32_t));
}

pl_status pl_engine_conclude(pl_engine *engine, const pl_pcg_progress *progress,
                             pl_status bad_pivot)
{
    PL_EACH(engine, conclude, 1,
            &(pl_conclusion){engine->faults, progress, bad_pivot, engine->notice});
    return pl_engine_settle(engine);
}

void pl_engine_convert(pl_engine *engine, int64_t count, pl_precision from_precision,
                       const void *from, double factor, pl_precision to_precision, void *to)
{
    pl_conversion job = {from_precision, to_precision,   from,           to,
                         factor,         engine->faults, PL_FAULT_RESULT};
    PL_EACH(engine, convert, count, &job);
}
