/* The names of problem files, and the places where they are kept. */
#include "common/memory.h"
#include "problems/formats/colmap_files.h"
#include "problems/problem.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const compressions[] = {".gz", ".bz2", ".xz", ".zst", ".zip"};

static bool is_compression(const char *extension)
{
    for (int64_t i = 0; i < PL_COUNT(compressions); i++)
        if (strcasecmp(extension, compressions[i]) == 0)
            return true;
    return false;
}

char *pl_file_stem(const char *path)
{
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    char *whole = pl_format("%.*s", (int)end, path), *stem = pl_format("%s", basename(whole));
    free(whole);
    bool more = true;
    for (char *dot = strrchr(stem, '.'); more && dot && dot > stem; dot = strrchr(stem, '.')) {
        more = is_compression(dot);
        *dot = '\0';
    }
    return stem;
}

char *pl_find_packed(const char *path)
{
    for (int64_t i = 0; i <= PL_COUNT(compressions); i++) {
        char *candidate = pl_format("%s%s", path, i == 0 ? "" : compressions[i - 1]);
        if (access(candidate, F_OK) == 0)
            return candidate;
        free(candidate);
    }
    return NULL;
}

char *pl_find_beside(const char *path, const char *const *endings, int64_t count)
{
    char *stem = pl_file_stem(path), *found = NULL;
    for (int64_t i = 0; i < count && !found; i++) {
        char *name = pl_format("%.*s%s%s", (int)(basename(path) - path), path, stem, endings[i]);
        found = pl_find_packed(name);
        free(name);
    }
    free(stem);
    return found;
}

char *pl_problem_folder(void)
{
    const char *data = getenv("PLUMBLINE_DATA");
    if (data && *data)
        return pl_format("%s", data);
    const char *cache = getenv("XDG_CACHE_HOME");
    if (cache && *cache == '/')
        return pl_format("%s/plumbline", cache);
    const char *home = getenv("HOME");
    return pl_format("%s/.cache/plumbline", home && *home ? home : ".");
}

/* The file at `path`, or the same problem in another packing, as a new string; else NULL. */
static char *find_any_packing(const char *path)
{
    static const char *const packings[] = {".tar.gz", ".mtx", ".g2o", ".txt", ".dat"};
    struct stat status;
    if (stat(path, &status) != 0)
        return pl_find_beside(path, packings, PL_COUNT(packings));
    /* A download that failed may have left part of a model. */
    return !S_ISDIR(status.st_mode) || pl_is_whole_model(path) ? pl_format("%s", path) : NULL;
}

char *pl_problem_locate(const char *path)
{
    if (*path == '/')
        return access(path, F_OK) == 0 ? pl_format("%s", path) : NULL;
    char *folder = pl_problem_folder();
    char *place = pl_format("%s/%s", folder, path);
    char *found = find_any_packing(place);
    free(place);
    free(folder);
    return found;
}
