/* A stack of arrays, carved from chunks of a context's memory. */
#ifndef PL_BLOCKS_ARENA_H
#define PL_BLOCKS_ARENA_H

#include <plumbline/solver.h>

typedef struct pl_arena_cursor {
    int chunks;  /* in use */
    size_t used; /* of the last of them */
} pl_arena_cursor;

/* Starts as all zero. Setting the cursor back keeps the later chunks for reuse. */
typedef struct pl_arena {
    struct pl_arena_chunk *chunks;
    int count;
    pl_arena_cursor cursor;
} pl_arena;

/* NULL, with a message, if there is no room. A new chunk has at least `chunk_bytes`. */
void *pl_arena_take(pl_arena *arena, pl_context *context, size_t bytes, size_t chunk_bytes);

/* Releases the chunks past the cursor, which no enqueued work may still use. */
void pl_arena_trim(pl_arena *arena, pl_context *context);

void pl_arena_release(pl_arena *arena, pl_context *context);

#endif
