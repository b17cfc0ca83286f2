/* Counts, poisons and guards what a solver allocates. */
#include "harness/worker/guard.h"

#include "common/memory.h"

#include <stdlib.h>

/* A multiple of the allocators' alignment, and longer than a row of any tile. */
enum { GUARD_BYTES = 1024 };

struct pl_block {
    const char *name;
    char *base, *data;
    size_t bytes;
};

/* Signalling NaNs: one that is read spoils the result, and even y += 0 changes its bits. */
static void fill_pattern(pl_precision precision, uint32_t words[GUARD_BYTES / 4])
{
    for (int i = 0; i < GUARD_BYTES / 4; i++)
        words[i] = precision == PL_F64 ? 0x7FF45A5AU : 0x7FA55A5AU;
}

static bool set_traps(const pl_guard *guard, const struct pl_block *block)
{
    uint32_t pattern[GUARD_BYTES / 4];
    fill_pattern(guard->precision, pattern);
    const pl_device *device = guard->device;
    void *stream = guard->stream;
    return device->fill(stream, block->data, PL_POISON, block->bytes) == PL_OK &&
           pl_device_copy(device, stream, block->data - GUARD_BYTES, pattern, GUARD_BYTES) ==
               PL_OK &&
           pl_device_copy(device, stream, block->data + block->bytes, pattern, GUARD_BYTES) ==
               PL_OK;
}

static void inspect_side(pl_guard *guard, const struct pl_block *block, int64_t start)
{
    uint32_t pattern[GUARD_BYTES / 4];
    uint32_t found[GUARD_BYTES / 4];
    fill_pattern(guard->precision, pattern);
    if (*guard->damage || pl_device_copy(guard->device, guard->stream, found, block->data + start,
                                         GUARD_BYTES) != PL_OK)
        return;
    for (int64_t i = 0; i < GUARD_BYTES / 4; i++)
        if (found[i] != pattern[i]) {
            snprintf(guard->damage, sizeof guard->damage,
                     "wrote %s of %s: at byte %lld, and it has %zu",
                     start < 0 ? "before the start" : "past the end", block->name,
                     (long long)start + 4LL * i, block->bytes);
            return;
        }
}

void *pl_guard_allocate(pl_guard *guard, const char *name, size_t bytes, size_t offset)
{
    size_t margin = guard->traps ? GUARD_BYTES : 0;
    const pl_allocator *allocator = &guard->device->allocator;
    struct pl_block block = {.name = name, .bytes = bytes};
    if (bytes <= INT64_MAX) /* one more byte, so that an empty array has an address */
        block.base = allocator->allocate(allocator->user, offset + bytes + 2 * margin + 1);
    if (!block.base)
        return NULL;
    if (guard->device == &pl_host_device)
        pl_prefer_huge_pages(block.base, bytes);
    block.data = block.base + margin + offset;
    if (guard->traps && !set_traps(guard, &block)) {
        allocator->release(allocator->user, block.base);
        return NULL;
    }
    PL_RESERVE(guard->blocks, guard->capacity, guard->count + 1);
    guard->blocks[guard->count++] = block;
    guard->held_bytes += (int64_t)bytes;
    if (guard->held_bytes > guard->peak_bytes)
        guard->peak_bytes = guard->held_bytes;
    return block.data;
}

static void release_block(pl_guard *guard, int64_t index)
{
    struct pl_block block = guard->blocks[index];
    guard->blocks[index] = guard->blocks[--guard->count];
    guard->held_bytes -= (int64_t)block.bytes;
    if (guard->traps) {
        inspect_side(guard, &block, (int64_t)block.bytes);
        inspect_side(guard, &block, -GUARD_BYTES);
    }
    guard->device->allocator.release(guard->device->allocator.user, block.base);
}

static void *allocate_workspace(void *user, size_t bytes)
{
    pl_guard *guard = user;
    guard->requests++;
    bool refused =
        guard->first_refused <= guard->requests && guard->requests <= guard->last_refused;
    return refused ? NULL : pl_guard_allocate(guard, "a workspace", bytes, 0);
}

static void release_workspace(void *user, void *memory)
{
    pl_guard *guard = user;
    for (int64_t i = guard->count - 1; i >= 0; i--)
        if (guard->blocks[i].data == memory) {
            release_block(guard, i);
            return;
        }
    if (memory && !*guard->damage)
        snprintf(guard->damage, sizeof guard->damage, "released memory that it did not hold");
}

pl_allocator pl_guard_allocator(pl_guard *guard)
{
    return (pl_allocator){allocate_workspace, release_workspace, guard};
}

void pl_guard_clear(pl_guard *guard)
{
    while (guard->count > 0)
        release_block(guard, guard->count - 1);
    free(guard->blocks);
    guard->blocks = NULL;
    guard->capacity = 0;
}
