/* Reads small text files, and walks their lines. */
#include "common/lines.h"

#include "common/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 16 << 20 };

/* Fills `text`, which is zeroed and has room for MAX_BYTES + 1. */
static bool fill_text(const char *path, char *text, pl_error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
    size_t size = fread(text, 1, MAX_BYTES + 1, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause != 0)
        return pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(cause));
    if (size > MAX_BYTES)
        return pl_raise(error, PL_EXIT_USAGE, "%s: this file may be at most %d MiB", path,
                        MAX_BYTES >> 20);
    return strlen(text) == size ||
           pl_raise(error, PL_EXIT_USAGE, "%s: this is binary or UTF-16; save it as UTF-8", path);
}

char *pl_read_text(const char *path, pl_error *error)
{
    char *text = PL_NEW(char, MAX_BYTES + 1);
    if (fill_text(path, text, error))
        return text;
    free(text);
    return NULL;
}

bool pl_read_lines(const char *name, char *text, pl_line_reader *reader, void *user,
                   pl_error *error)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    bool ok = true;
    for (int number = 1; ok && *text != '\0'; number++) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        char *place = pl_format("%s:%d", name, number);
        ok = reader(user, text, place, error) || pl_locate(error, "%s", place);
        free(place);
        text = next;
    }
    return ok;
}
