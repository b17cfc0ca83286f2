/* Runs parallel steps on a machine, the host or a GPU, so that an algorithm is written once.
 *
 * A step is the work of one element: a PL_SHARED function, listed in steps.h. The C code that
 * orders the steps never touches their arrays. After a failure every call does nothing, and gives
 * NULL or 0, until pl_engine_settle hands the status over. */
#ifndef PL_BLOCKS_ENGINE_H
#define PL_BLOCKS_ENGINE_H

#include "solvers/blocks/arena.h"
#include "solvers/blocks/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pl_engine {
    pl_context *context;
    const pl_machine *machine;
    pl_status status;
    pl_arena lasting, scratch;
    pl_faults *faults;
    pl_notice *notice;
} pl_engine;

/* Makes a cleared host struct of `bytes` whose first member is an engine, and sets *self to it.
 * NULL, with a message, if there is no room. */
void *pl_engine_create(pl_context *context, const pl_machine *machine, size_t bytes, void **self);
void pl_engine_destroy(void *self);

/* Ends one call of a solver: returns the status and clears it. */
pl_status pl_engine_settle(pl_engine *engine);

/* The same for create; also frees the scratch memory. */
pl_status pl_engine_settle_structure(pl_engine *engine);

/* A solver's wait: hands over the notice and clears it. */
pl_status pl_engine_wait(void *self, pl_outcome *outcome);

#define PL_ATTEMPT(engine, call)                                                                   \
    ((engine)->status = (engine)->status == PL_OK ? (call) : (engine)->status)

/* Runs a step for each index below `count`. What follows is a pointer to its arguments. */
#define PL_EACH(engine, step, count, ...)                                                          \
    PL_ATTEMPT(engine, (engine)->machine->step((engine)->context, count, __VA_ARGS__))

/* Runs a summing step over each list, for at most `tiles` tiles. */
#define PL_SUM(engine, step, lists, tiles, ...)                                                    \
    PL_ATTEMPT(engine, (engine)->machine->step((engine)->context, lists, tiles, __VA_ARGS__))

/* Arrays in the machine's memory, not cleared. Scratch lasts until its arena is rewound. */
#define PL_LASTING(engine, type, count)                                                            \
    ((type *)pl_engine_take(engine, &(engine)->lasting, count, sizeof(type)))
#define PL_SCRATCH(engine, type, count)                                                            \
    ((type *)pl_engine_take(engine, &(engine)->scratch, count, sizeof(type)))

void *pl_engine_take(pl_engine *engine, pl_arena *arena, int64_t count, size_t element_size);

/* Gives up all that was taken since the arena's `cursor` had this value. */
void pl_engine_rewind(pl_engine *engine, pl_arena *arena, pl_arena_cursor cursor);

void pl_engine_fill(pl_engine *engine, void *to, int byte, size_t bytes);

/* Waits for the work so far, and copies to the host. */
void pl_engine_read(pl_engine *engine, void *to, const void *from, size_t bytes);

/* Turns `count` sizes into count + 1 offsets in place, and returns the last, which must fit. */
int64_t pl_engine_offsets(pl_engine *engine, int64_t count, int32_t *sizes);

/* The same, but gives -1 instead of failing if the sum passes INT32_MAX. */
int64_t pl_engine_try_offsets(pl_engine *engine, int64_t count, int32_t *sizes);

/* A stable sort. Takes `count` items in the order given (NULL for 0, 1, 2, ...), and lists those
 * whose key[item] is k from sorted[start[k]] on. start has keys + 1 entries. */
void pl_engine_group(pl_engine *engine, const int32_t *items, int64_t count, const int32_t *key,
                     int64_t keys, int32_t *start, int32_t *sorted);

/* Prepares sums over the `terms` that count + 1 offsets cut into lists. */
pl_lists pl_engine_lists(pl_engine *engine, int64_t count, const int32_t *start, int64_t terms);

void pl_engine_clear_fault(pl_engine *engine, pl_fault fault);

/* Posts the faults, and how a solve ended (unless progress is NULL), for the next wait, and
 * settles. `bad_pivot` is the status for PL_FAULT_PIVOT. */
pl_status pl_engine_conclude(pl_engine *engine, const pl_pcg_progress *progress,
                             pl_status bad_pivot);

/* to = factor * from. A result that is not finite is a PL_FAULT_RESULT. */
void pl_engine_convert(pl_engine *engine, int64_t count, pl_precision from_precision,
                       const void *from, double factor, pl_precision to_precision, void *to);

#ifdef __cplusplus
}
#endif
#endif
