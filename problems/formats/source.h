/* The bytes of a file, or of each file in an archive, decompressed as they are read. */
#ifndef PL_PROBLEMS_FORMATS_SOURCE_H
#define PL_PROBLEMS_FORMATS_SOURCE_H

#include "common/error.h"

#include <stdint.h>

typedef struct pl_source {
    struct archive *archive;
    struct gzFile_s *file; /* feeds the archive, a block at a time */
    char *block;
    const char *path;
    char *member; /* the current file's path in its archive; NULL if this is no archive */
    char *name;   /* for messages: "path", or "path(member)" */
    bool ended;   /* no file is left */
} pl_source;

/* Moves to the first file. Close the source whether or not this succeeds, and do not move it. */
bool pl_source_open(pl_source *source, const char *path, pl_error *error);

/* Moves to the archive's next file, or sets `ended`. */
bool pl_source_next(pl_source *source, pl_error *error);

/* How many bytes were read, which is fewer than `size` only at the end. After a failure it is -1,
 * and the message gives the cause without the place. */
int64_t pl_source_read(pl_source *source, void *buffer, int64_t size, pl_error *error);

void pl_source_close(pl_source *source);

#endif
