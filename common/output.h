/* Files that appear whole or not at all. */
#ifndef PL_COMMON_OUTPUT_H
#define PL_COMMON_OUTPUT_H

#include "common/error.h"

#include <stdio.h>

typedef struct pl_output {
    FILE *file; /* write here; errors are picked up by pl_output_commit */
    char *path, *temporary;
} pl_output;

/* Opens a temporary file beside `path`. A device, a pipe, or a file that standard output or error
 * goes to is written directly. */
bool pl_output_open(pl_output *output, const char *path, pl_error *error);

/* Whether `path` is one of those, and so has no folder of its own for files beside it. */
bool pl_output_is_direct(const char *path);

/* Whether standard output goes to `path`, so that nothing else may be printed there. */
bool pl_output_is_stdout(const char *path);

/* Moves the file into place. After a failure, an earlier file of that name is untouched. */
bool pl_output_commit(pl_output *output, pl_error *error);

void pl_output_abandon(pl_output *output);

/* Whether `path` could be written, so that a long run can fail before it starts. */
bool pl_output_possible(const char *path, pl_error *error);

/* Both follow links, and are false for a path that does not exist. */
bool pl_is_regular_file(const char *path);
bool pl_same_file(const char *a, const char *b);

/* Whether writing `path` would leave the file `input` alone. `input` may be NULL. */
bool pl_output_spares(const char *path, const char *input, pl_error *error);

/* Whether the folder `path` could be made or written to. It is not made. */
bool pl_folder_possible(const char *path, pl_error *error);

/* Like mkdir -p. */
bool pl_make_folder(const char *path, pl_error *error);

#endif
