/* Downloads, verifies and stores one file of the catalogue. */
#include "problems/fetch/fetch.h"

#include "common/hash.h"
#include "common/memory.h"
#include "common/output.h"
#include "problems/formats/source.h"
#include "problems/problem.h"

#include <stdlib.h>
#include <string.h>

static ssize_t read_content(void *source, char *buffer, size_t size)
{
    pl_error ignored;
    return pl_source_read(source, buffer, (int64_t)size, &ignored);
}

static bool content_has_hash(const char *path, const char *sha256)
{
    pl_source source;
    pl_error ignored;
    pl_hash hash;
    FILE *content = NULL;
    if (pl_source_open(&source, path, &ignored) && !source.ended && !source.member)
        content = fopencookie(&source, "r", (cookie_io_functions_t){.read = read_content});
    bool same = content && pl_hash_stream(content, &hash) && strcmp(hash.digits, sha256) == 0;
    if (content)
        fclose(content);
    pl_source_close(&source);
    return same;
}

static bool has_checksum(const char *path, const char *sha256, pl_error *error)
{
    pl_hash hash;
    if (!pl_hash_file(path, &hash, error))
        return false;
    return strcmp(hash.digits, sha256) == 0 || content_has_hash(path, sha256) ||
           pl_raise(error, PL_EXIT_MACHINE, "its checksum is not the catalogue's %s", sha256);
}

static bool is_readable(const char *path, pl_error *error)
{
    pl_problem *problem = pl_problem_read(path, error);
    bool readable = problem != NULL;
    pl_problem_destroy(problem);
    error->code = PL_EXIT_MACHINE;
    return readable || pl_locate(error, "what came is no problem that can be read");
}

static bool store(const pl_remote_file *file, const char *url, const char *place,
                  pl_download_watcher watcher, pl_error *error)
{
    pl_output output;
    if (!pl_output_open(&output, place, error))
        return false;
    if (pl_download(url, output.file, watcher, error) &&
        (file->sha256 ? has_checksum(output.temporary, file->sha256, error)
                      : is_readable(output.temporary, error)))
        return pl_output_commit(&output, error);
    pl_output_abandon(&output);
    return false;
}

static char *download(const pl_remote_file *file, const char *mirror, pl_download_watcher watcher,
                      pl_error *error)
{
    char *url = pl_format("%s", file->url);
    if (mirror) {
        size_t length = strlen(mirror);
        free(url);
        url = pl_format("%s%s%s", mirror, mirror[length - 1] == '/' ? "" : "/", file->path);
    }
    /* It keeps the name that it is served under, since that says how it is packed. */
    char *data = pl_problem_folder();
    char *folder = pl_format("%s/%.*s", data, (int)(basename(file->path) - file->path), file->path);
    char *place = pl_format("%s%s", folder, basename(url));
    if (!pl_make_folder(folder, error) || !store(file, url, place, watcher, error)) {
        pl_locate(error, "%s%s", mirror ? file->path : url, mirror ? " on the mirror" : "");
        error->code = PL_EXIT_MACHINE;
        free(place);
        place = NULL;
    }
    free(folder);
    free(data);
    free(url);
    return place;
}

char *pl_fetch(const pl_remote_file *file, const char *mirror, pl_download_watcher watcher,
               pl_error *error)
{
    char *place = pl_problem_locate(file->path);
    if (!place)
        return download(file, mirror, watcher, error);
    if (!file->sha256 || has_checksum(place, file->sha256, error))
        return place;
    /* The user may have changed it on purpose, so it is not replaced. */
    pl_locate(error, "remove %s to fetch it again", place);
    free(place);
    return NULL;
}
