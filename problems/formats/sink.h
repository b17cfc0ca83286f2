/* A file that appears whole or not at all, compressed if its name asks for that. */
#ifndef PL_PROBLEMS_FORMATS_SINK_H
#define PL_PROBLEMS_FORMATS_SINK_H

#include "common/output.h"

typedef struct pl_sink {
    FILE *file; /* write here; errors are picked up by pl_sink_commit */
    pl_output output;
    struct archive *archive; /* NULL for a plain file */
} pl_sink;

/* Whether `path` could be written, and does not promise an archive, which a sink never is. */
bool pl_sink_possible(const char *path, pl_error *error);

bool pl_sink_open(pl_sink *sink, const char *path, pl_error *error);
bool pl_sink_commit(pl_sink *sink, pl_error *error);

#endif
