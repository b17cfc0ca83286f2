/* Many records, from files and folders, in the order in which they were made. Only their contexts
 * and median times are kept, so that years of them fit in memory. */
#ifndef PL_RESULTS_ARCHIVE_H
#define PL_RESULTS_ARCHIVE_H

#include "results/view.h"

typedef struct pl_archived {
    pl_record_view *head; /* the context, with no results; its source is the file's path */
    json_t *times; /* from the name of each timed case but the reference's to its median ms */
} pl_archived;

typedef struct pl_archive {
    pl_archived *records; /* oldest first */
    int64_t count;
} pl_archive;

/* Each path is a record, or a folder whose *.json files are records. Copies count once. Fails if
 * one is damaged or there is none. Release the archive in either case. */
bool pl_archive_load(pl_archive *archive, char *const *paths, int count, pl_error *error);
void pl_archive_release(pl_archive *archive);

/* A record includes another if it has the same command, selection and kind of device, and the same
 * filter or none. These say whether no later record includes this one, and give the latest earlier
 * one that does, or NULL. */
bool pl_archive_is_current(const pl_archive *archive, int64_t place);
const pl_archived *pl_archive_previous(const pl_archive *archive, int64_t place);

/* The record to compare a run with: the file at `path`; or, of a folder, the latest timed record of
 * the run's device, by preference one with its selection. If the folder holds the run itself,
 * only the records before it count. */
pl_record_view *pl_load_baseline(const char *path, const pl_record_view *run, pl_error *error);

#endif
