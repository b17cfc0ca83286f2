/* Finds the records of files and folders, reads them in parallel, and orders them by date. */
#include "results/archive.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/output.h"
#include "results/context.h"
#include "results/record.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int names_record(const struct dirent *entry)
{
    return fnmatch("*.json", entry->d_name, FNM_PERIOD | FNM_CASEFOLD) == 0;
}

static bool list_files(json_t *files, const char *path, pl_error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, names_record, versionsort);
    if (count < 0 && errno != ENOTDIR)
        return pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
    if (count < 0)
        json_array_append_new(files, json_string_nocheck(path));
    for (int i = 0; i < count; i++) {
        char *file = pl_format("%s/%s", path, entries[i]->d_name);
        json_array_append_new(files, json_string_nocheck(file));
        free(file);
        free(entries[i]);
    }
    free((void *)entries);
    return count || pl_raise(error, PL_EXIT_USAGE, "%s: the folder has no *.json record", path);
}

static json_t *times_of(const pl_record_view *view)
{
    json_t *times = json_object();
    for (const pl_result *result = view->results; result < view->results + view->count; result++)
        if (pl_result_timed(result) && !pl_result_is_reference(result))
            json_object_set_new_nocheck(times, result->name, json_real(result->time));
    return times;
}

static bool summarise(pl_archived *archived, const char *path, pl_error *error)
{
    json_t *record = pl_record_load_medians(path, error);
    pl_record_view *view = record ? pl_view_create(record, path, error) : NULL;
    if (view) {
        archived->times = times_of(view);
        json_t *head = json_pack("{s:O*}", "context", json_object_get(record, "context"));
        archived->head = pl_view_create(head, path, error);
        json_decref(head);
    }
    pl_view_destroy(view);
    json_decref(record);
    return archived->head != NULL;
}

/* Of several damaged files, the first is reported. */
static bool read_files(pl_archive *archive, const json_t *files, pl_error *error)
{
    archive->count = (int64_t)json_array_size(files);
    archive->records = PL_NEW(pl_archived, archive->count);
    int64_t first_damaged = archive->count;
    json_object_seed(0); /* before the threads race to do it */
#pragma omp parallel for schedule(dynamic) if (archive->count > 4)
    for (int64_t i = 0; i < archive->count; i++) {
        pl_error own;
        if (summarise(&archive->records[i], json_string_value(json_array_get(files, i)), &own))
            continue;
#pragma omp critical
        if (i < first_damaged) {
            first_damaged = i;
            *error = own;
        }
    }
    return first_damaged == archive->count;
}

static int oldest_first(const void *left, const void *right)
{
    const pl_archived *a = left, *b = right;
    int order = strcmp(a->head->date, b->head->date);
    return order ? order : strverscmp(a->head->source, b->head->source);
}

/* Whether the record is of this very run: the same file, or a copy. A saved median is rounded. */
static bool is_run(const pl_archived *record, const pl_record_view *run, json_t *times)
{
    if (strcmp(record->head->date, run->date) != 0)
        return false;
    bool copy = *run->date && json_equal(record->head->context, run->context) &&
                json_object_size(times) &&
                json_object_size(record->times) == json_object_size(times);
    const char *name;
    json_t *time;
    json_object_foreach (times, name, time)
        copy = copy &&
               fabs(pl_json_get_number(record->times, name) / json_real_value(time) - 1) < 1e-7;
    return copy || pl_same_file(record->head->source, run->source);
}

static void release_record(pl_archived *record)
{
    pl_view_destroy(record->head);
    json_decref(record->times);
}

/* A copy, such as latest.json, would count as one more night, and as its own previous run. */
static void drop_copies(pl_archive *archive)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < archive->count; i++) {
        pl_archived record = archive->records[i];
        bool copy = false;
        for (int64_t k = 0; !copy && k < kept; k++)
            copy = is_run(&archive->records[k], record.head, record.times);
        if (copy)
            release_record(&record);
        else
            archive->records[kept++] = record;
    }
    archive->count = kept;
}

bool pl_archive_load(pl_archive *archive, char *const *paths, int count, pl_error *error)
{
    *archive = (pl_archive){0};
    if (count == 0)
        return pl_raise(error, PL_EXIT_USAGE, "name at least one record, or a folder of them");
    json_t *files = json_array();
    bool loaded = true;
    for (int i = 0; loaded && i < count; i++)
        loaded = list_files(files, paths[i], error);
    loaded = loaded && read_files(archive, files, error);
    json_decref(files);
    if (loaded) {
        qsort(archive->records, (size_t)archive->count, sizeof(pl_archived), oldest_first);
        drop_copies(archive);
    }
    return loaded;
}

void pl_archive_release(pl_archive *archive)
{
    for (int64_t i = 0; i < archive->count; i++)
        release_record(&archive->records[i]);
    free(archive->records);
    *archive = (pl_archive){0};
}

static const char *filter_of(const pl_record_view *view)
{
    return pl_json_get_text(view->context, "filter");
}

/* A run of bench in which everything failed has no times either. */
static bool is_bench(const pl_archived *record)
{
    return json_object_size(record->times) ||
           !strcmp(pl_json_get_text(record->head->context, "command"), "bench");
}

static bool covers(const pl_record_view *wide, const pl_record_view *narrow)
{
    return !*filter_of(wide) || strcmp(filter_of(wide), filter_of(narrow)) == 0;
}

/* Whether `a` ran all that `b` did. */
static bool includes(const pl_archived *a, const pl_archived *b)
{
    return pl_context_same_cases(a->head, b->head) && covers(a->head, b->head) &&
           is_bench(a) == is_bench(b);
}

bool pl_archive_is_current(const pl_archive *archive, int64_t place)
{
    for (int64_t later = place + 1; later < archive->count; later++)
        if (includes(&archive->records[later], &archive->records[place]))
            return false;
    return true;
}

const pl_archived *pl_archive_previous(const pl_archive *archive, int64_t place)
{
    for (int64_t earlier = place - 1; earlier >= 0; earlier--)
        if (includes(&archive->records[earlier], &archive->records[place]))
            return &archive->records[earlier];
    return NULL;
}

/* Higher is better; 0 is of no use. */
static int fitness(const pl_archived *candidate, const pl_record_view *run)
{
    const pl_record_view *head = candidate->head;
    if (!json_object_size(candidate->times) || strcmp(head->device, run->device) != 0)
        return 0;
    return 1 + covers(head, run) + 2 * pl_context_same_cases(head, run);
}

static pl_record_view *load_fittest(const pl_archive *archive, const char *folder,
                                    const pl_record_view *run, pl_error *error)
{
    const pl_archived *best = NULL;
    json_t *times = times_of(run);
    for (int64_t i = 0; i < archive->count && !is_run(&archive->records[i], run, times); i++)
        if (fitness(&archive->records[i], run) >= (best ? fitness(best, run) : 1))
            best = &archive->records[i];
    json_decref(times);
    if (best)
        return pl_view_load(best->head->source, error);
    pl_raise(error, PL_EXIT_USAGE, "%s has no earlier record with times on %s", folder,
             run->device);
    return NULL;
}

pl_record_view *pl_load_baseline(const char *path, const pl_record_view *run, pl_error *error)
{
    struct stat found;
    if (stat(path, &found) != 0 || !S_ISDIR(found.st_mode))
        return pl_view_load(path, error);
    pl_archive archive;
    bool loaded = pl_archive_load(&archive, (char *const *)&path, 1, error);
    pl_record_view *baseline = loaded ? load_fittest(&archive, path, run, error) : NULL;
    pl_archive_release(&archive);
    return baseline;
}
