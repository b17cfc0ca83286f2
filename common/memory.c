/* Allocation that either succeeds or ends the process. */
#include "common/memory.h"

#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void pl_out_of_memory(double bytes)
{
    fprintf(stderr, "plumbline: out of host memory (%.3g bytes were asked for)\n", bytes);
    _Exit(PL_EXIT_MACHINE);
}

static void *required(void *memory, double bytes)
{
    if (!memory)
        pl_out_of_memory(bytes);
    return memory;
}

void pl_prefer_huge_pages(void *memory, size_t bytes)
{
    /* Faults on small pages take longer than most loops that then fill them. */
    const size_t huge_page = 1 << 21;
    if (bytes < 2 * huge_page)
        return;
    size_t skipped = -(uintptr_t)memory % huge_page;
    madvise((char *)memory + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
}

void *pl_zeroed(int64_t count, size_t size)
{
    void *memory = required(calloc(count ? (size_t)count : 1, size), (double)count * (double)size);
    pl_prefer_huge_pages(memory, (size_t)count * size);
    return memory;
}

void *pl_duplicate(const void *from, int64_t count, size_t size)
{
    void *copy = pl_zeroed(count, size);
    return count ? memcpy(copy, from, (size_t)count * size) : copy;
}

void *pl_reserve(void *array, int64_t *capacity, int64_t needed, size_t size)
{
    if (array && needed <= *capacity)
        return array;
    *capacity = needed > 2 * *capacity ? needed + 8 : 2 * *capacity + 8;
    return required(reallocarray(array, (size_t)*capacity, size), (double)*capacity * (double)size);
}

char *pl_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    return required(length < 0 ? NULL : text, (double)strlen(format));
}

char *pl_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = pl_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void pl_text_open(pl_text_stream *stream)
{
    *stream = (pl_text_stream){0};
    stream->file = required(open_memstream(&stream->text, &stream->length), BUFSIZ);
}

char *pl_text_close(pl_text_stream *stream)
{
    bool complete = !ferror(stream->file);
    complete = fclose(stream->file) == 0 && complete;
    return required(complete ? stream->text : NULL, (double)stream->length);
}
