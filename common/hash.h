/* SHA-256, as 64 hexadecimal digits. */
#ifndef PL_COMMON_HASH_H
#define PL_COMMON_HASH_H

#include "common/error.h"

#include <stdio.h>

typedef struct pl_hash {
    char digits[65];
} pl_hash;

bool pl_hash_file(const char *path, pl_hash *hash, pl_error *error);

/* Of the rest of a stream. False if it cannot be read. */
bool pl_hash_stream(FILE *file, pl_hash *hash);

#endif
