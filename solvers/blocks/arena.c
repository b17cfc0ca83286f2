/* A stack of arrays, carved from chunks of a context's memory. */
#include "solvers/blocks/arena.h"

#include <stdlib.h>

enum { ALIGNMENT = 256 };

typedef struct pl_arena_chunk {
    char *memory;
    size_t bytes;
} chunk;

static bool add_chunk(pl_arena *arena, pl_context *context, size_t bytes)
{
    chunk *chunks = realloc(arena->chunks, (arena->count + 1) * sizeof *chunks);
    if (!chunks)
        return false;
    arena->chunks = chunks;
    chunks[arena->count] = (chunk){pl_allocate(context, bytes), bytes};
    if (!chunks[arena->count].memory)
        return false;
    arena->count++;
    return true;
}

void *pl_arena_take(pl_arena *arena, pl_context *context, size_t bytes, size_t chunk_bytes)
{
    pl_arena_cursor *cursor = &arena->cursor;
    size_t offset = (cursor->used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (cursor->chunks > 0 && offset + bytes <= arena->chunks[cursor->chunks - 1].bytes) {
        cursor->used = offset + bytes;
        return arena->chunks[cursor->chunks - 1].memory + offset;
    }
    int spare = cursor->chunks;
    while (spare < arena->count && arena->chunks[spare].bytes < bytes)
        spare++;
    size_t wanted = bytes > chunk_bytes ? bytes : chunk_bytes;
    if (spare == arena->count && !add_chunk(arena, context, wanted)) {
        pl_fail(context, PL_OUT_OF_MEMORY, "no room for %zu more bytes of workspace", wanted);
        return NULL;
    }
    chunk chosen = arena->chunks[spare];
    arena->chunks[spare] = arena->chunks[cursor->chunks];
    arena->chunks[cursor->chunks] = chosen;
    *cursor = (pl_arena_cursor){cursor->chunks + 1, bytes};
    return chosen.memory;
}

void pl_arena_trim(pl_arena *arena, pl_context *context)
{
    while (arena->count > arena->cursor.chunks)
        pl_release(context, arena->chunks[--arena->count].memory);
}

void pl_arena_release(pl_arena *arena, pl_context *context)
{
    arena->cursor = (pl_arena_cursor){0};
    pl_arena_trim(arena, context);
    free(arena->chunks);
    arena->chunks = NULL;
}
