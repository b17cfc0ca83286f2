/* Downloads through libcurl, which follows redirects and the usual proxy variables. */
#ifndef PL_PROBLEMS_FETCH_DOWNLOAD_H
#define PL_PROBLEMS_FETCH_DOWNLOAD_H

#include "common/error.h"

#include <stdint.h>
#include <stdio.h>

/* Told of the bytes so far, out of `total` or 0 if that is unknown. It returns false to stop. */
typedef struct pl_download_watcher {
    bool (*watch)(void *data, int64_t bytes, int64_t total);
    void *data;
} pl_download_watcher;

/* Fills an empty regular file, and tries again after a failure that may pass. A message gives the
 * cause without the address, which may hold a password. */
bool pl_download(const char *url, FILE *file, pl_download_watcher watcher, pl_error *error);

#endif
