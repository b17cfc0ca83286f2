/* Text files that cmake/Embed.cmake has built into the program. */
#ifndef PL_COMMON_EMBEDDED_H
#define PL_COMMON_EMBEDDED_H

#include <stddef.h>
#include <string.h>

/* Tables of these end with a NULL name. */
typedef struct pl_embedded {
    const char *name, *text;
} pl_embedded;

/* NULL if the table has no file of that name. */
static inline const char *pl_embedded_text(const pl_embedded *files, const char *name)
{
    while (files->name && strcmp(files->name, name) != 0)
        files++;
    return files->text;
}

#endif
