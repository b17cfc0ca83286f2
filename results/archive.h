/* Many records, from files and folders, in the order in which they were made. */
#ifndef PL_RESULTS_ARCHIVE_H
#define PL_RESULTS_ARCHIVE_H

#include "results/view.h"

typedef struct pl_archive {
    pl_record_view **views; /* oldest first */
    int64_t count, capacity;
} pl_archive;

/* Each path is a record, or a folder whose *.json files are records. Fails if one is damaged or
 * there is none. Release the archive in either case. */
bool pl_archive_load(pl_archive *archive, char *const *paths, int count, pl_error *error);
void pl_archive_release(pl_archive *archive);

/* Whether no later record repeats this one: the same command, selection and device. */
bool pl_archive_is_current(const pl_archive *archive, int64_t place);

#endif
