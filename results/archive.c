/* Loads the records of files and folders, and orders them by date. */
#include "results/archive.h"

#include "common/json.h"
#include "common/memory.h"
#include "results/context.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool add_file(pl_archive *archive, const char *path, pl_error *error)
{
    pl_record_view *view = pl_view_load(path, error);
    if (!view)
        return false;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers */
    PL_RESERVE(archive->views, archive->capacity, archive->count + 1);
    archive->views[archive->count++] = view;
    return true;
}

static int names_record(const struct dirent *entry)
{
    return fnmatch("*.json", entry->d_name, FNM_PERIOD | FNM_CASEFOLD) == 0;
}

static bool add_path(pl_archive *archive, const char *path, pl_error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, names_record, versionsort);
    if (count < 0 && errno == ENOTDIR)
        return add_file(archive, path, error);
    if (count < 0)
        return pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
    bool added =
        count > 0 || pl_raise(error, PL_EXIT_USAGE, "%s: the folder has no *.json record", path);
    for (int i = 0; i < count; i++) {
        char *file = pl_format("%s/%s", path, entries[i]->d_name);
        added = added && add_file(archive, file, error);
        free(file);
        free(entries[i]);
    }
    free((void *)entries);
    return added;
}

static int oldest_first(const void *left, const void *right)
{
    const pl_record_view *a = *(pl_record_view *const *)left, *b = *(pl_record_view *const *)right;
    int order = strcmp(a->date, b->date);
    return order ? order : strverscmp(a->source, b->source);
}

bool pl_archive_load(pl_archive *archive, char *const *paths, int count, pl_error *error)
{
    *archive = (pl_archive){0};
    for (int i = 0; i < count; i++)
        if (!add_path(archive, paths[i], error))
            return false;
    if (archive->count == 0)
        return pl_raise(error, PL_EXIT_USAGE, "name at least one record, or a folder of them");
    qsort((void *)archive->views, (size_t)archive->count, sizeof(pl_record_view *), oldest_first);
    return true;
}

void pl_archive_release(pl_archive *archive)
{
    for (int64_t i = 0; i < archive->count; i++)
        pl_view_destroy(archive->views[i]);
    free((void *)archive->views);
    *archive = (pl_archive){0};
}

static bool has_times(const pl_record_view *view)
{
    return json_array_size(json_object_get(view->record, "benchmarks")) > 0;
}

static bool replaces(const pl_record_view *later, const pl_record_view *earlier)
{
    return pl_context_same_cases(earlier, later) && has_times(later) == has_times(earlier) &&
           strcmp(pl_json_get_text(earlier->context, "filter"),
                  pl_json_get_text(later->context, "filter")) == 0;
}

bool pl_archive_is_current(const pl_archive *archive, int64_t place)
{
    for (int64_t later = place + 1; later < archive->count; later++)
        if (replaces(archive->views[later], archive->views[place]))
            return false;
    return true;
}
