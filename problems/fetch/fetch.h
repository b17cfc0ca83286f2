/* Brings a public problem into the folder of real problems. */
#ifndef PL_PROBLEMS_FETCH_FETCH_H
#define PL_PROBLEMS_FETCH_FETCH_H

#include "problems/fetch/catalogue.h"
#include "problems/fetch/download.h"

/* Downloads the file unless it is there, from upstream or from a mirror (may be NULL) laid out like
 * that folder. It appears only once it has proved sound: by its checksum or, if none is known, by
 * being read. */
bool pl_fetch(const pl_remote_file *file, const char *mirror, pl_download_watcher watcher,
              pl_error *error);

#endif
