/* An allocator that counts what it hands out and, with traps on, poisons it and puts guard bytes on
 * both sides. */
#ifndef PL_HARNESS_GUARD_H
#define PL_HARNESS_GUARD_H

#include "solvers/device/device.h"

/* As bytes of a float or a double this is NaN, and of an index, -1. */
enum { PL_POISON = 0xFF };

typedef struct pl_guard {
    const pl_device *device;
    void *stream;
    pl_precision precision;
    bool traps;
    int64_t first_refused, last_refused; /* of a solver's requests, counted from 1 */

    struct pl_block *blocks;
    int64_t count, capacity;
    int64_t requests, held_bytes, peak_bytes;
    char damage[PL_MESSAGE_SIZE]; /* the first that was found, or empty */
} pl_guard;

/* `offset` bytes past a 256-byte boundary. NULL if there is no room. */
void *pl_guard_allocate(pl_guard *guard, const char *name, size_t bytes, size_t offset);

/* The guard as a solver's allocator. Releasing a block inspects it. */
pl_allocator pl_guard_allocator(pl_guard *guard);

/* Inspects and releases every block that is still held. */
void pl_guard_clear(pl_guard *guard);

#endif
