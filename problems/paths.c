/* The names of problem files, and the places where they are kept. */
#include "common/memory.h"
#include "problems/problem.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static bool is_compression(const char *extension)
{
    static const char *const known[] = {".bz2", ".gz", ".xz", ".zip", ".zst"};
    for (int64_t i = 0; i < PL_COUNT(known); i++)
        if (strcasecmp(extension, known[i]) == 0)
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

char *pl_find_beside(const char *path, const char *stem, const char *const *endings, int64_t count)
{
    int folder_length = (int)(basename(path) - path);
    for (int64_t i = 0; i < count; i++) {
        char *candidate = pl_format("%.*s%s%s", folder_length, path, stem, endings[i]);
        if (access(candidate, F_OK) == 0)
            return candidate;
        free(candidate);
    }
    return NULL;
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
    static const char *const packings[] = {".tar.gz", ".mtx", ".g2o", ".txt"};
    if (access(path, F_OK) == 0)
        return pl_format("%s", path);
    char *stem = pl_file_stem(path);
    char *found = pl_find_beside(path, stem, packings, PL_COUNT(packings));
    free(stem);
    return found;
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
