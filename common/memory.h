/* Host memory for the harness. Running out ends the process with exit 3, which in a worker costs
 * one case. libplumbline does not use these. Everything is released with free. */
#ifndef PL_COMMON_MEMORY_H
#define PL_COMMON_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define PL_COUNT(array) ((int64_t)(sizeof(array) / sizeof((array)[0])))

/* `count` zeroed elements. */
#define PL_NEW(type, count) ((type *)pl_zeroed((count), sizeof(type)))

/* Makes room in `array`, which has `capacity` (an int64_t) elements, for `needed`, by doubling. */
#define PL_RESERVE(array, capacity, needed)                                                        \
    ((array) = pl_reserve((array), &(capacity), (needed), sizeof *(array)))

__attribute__((malloc, returns_nonnull)) void *pl_zeroed(int64_t count, size_t size);
__attribute__((malloc, returns_nonnull)) void *pl_duplicate(const void *from, int64_t count,
                                                            size_t size);
__attribute__((returns_nonnull)) void *pl_reserve(void *array, int64_t *capacity, int64_t needed,
                                                  size_t size);

/* A hint for a large block that is not yet touched. pl_zeroed gives it for its own. */
void pl_prefer_huge_pages(void *memory, size_t bytes);

/* For a library that found no room for about this much. */
__attribute__((noreturn)) void pl_out_of_memory(double bytes);

/* A new string, as printf would write it. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *pl_format(const char *format, ...);
__attribute__((format(printf, 1, 0), returns_nonnull)) char *pl_vformat(const char *format,
                                                                        va_list arguments);

/* A new string, written piece by piece to `file`. The stream must stay in place while open. */
typedef struct pl_text_stream {
    FILE *file;
    char *text;
    size_t length;
} pl_text_stream;

void pl_text_open(pl_text_stream *stream);
__attribute__((returns_nonnull)) char *pl_text_close(pl_text_stream *stream);

#endif
