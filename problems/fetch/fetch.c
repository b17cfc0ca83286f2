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

/* Stores what `url` serves at `path` in the folder of real problems. */
static bool download(const pl_remote_file *file, const char *url, const char *path,
                     pl_download_watcher watcher, pl_error *error)
{
    char *data = pl_problem_folder(), *place = pl_format("%s/%s", data, path);
    char *folder = pl_format("%.*s", (int)(basename(place) - place), place);
    bool done = pl_make_folder(folder, error) && store(file, url, place, watcher, error);
    error->code = PL_EXIT_MACHINE;
    free(folder);
    free(place);
    free(data);
    return done;
}

static bool download_mirrored(const pl_remote_file *file, const char *mirror, const char *path,
                              pl_download_watcher watcher, pl_error *error)
{
    char *url = pl_format("%s%s%s", mirror, mirror[strlen(mirror) - 1] == '/' ? "" : "/", path);
    bool done = download(file, url, path, watcher, error);
    free(url);
    return done || pl_locate(error, "%s on the mirror", path);
}

/* A file keeps the name that it is served under, since that says how it is packed. So a mirror that
 * was itself fetched has it under upstream's name, where that differs from the catalogue's. */
static bool download_missing(const pl_remote_file *file, const char *mirror,
                             pl_download_watcher watcher, pl_error *error)
{
    int folder_length = (int)(basename(file->path) - file->path);
    char *served = pl_format("%.*s%s", folder_length, file->path, basename(file->url));
    pl_error second_try;
    bool done = false;
    if (mirror)
        done = download_mirrored(file, mirror, file->path, watcher, error) ||
               (strcmp(served, file->path) != 0 &&
                download_mirrored(file, mirror, served, watcher, &second_try));
    else
        done =
            download(file, file->url, served, watcher, error) || pl_locate(error, "%s", file->url);
    free(served);
    return done;
}

/* Under any other name the user has unpacked it, and a checksum of the packed form cannot hold. */
static bool is_as_fetched(const pl_remote_file *file, const char *place)
{
    return strcmp(basename(place), basename(file->path)) == 0 ||
           strcmp(basename(place), basename(file->url)) == 0;
}

bool pl_fetch(const pl_remote_file *file, const char *mirror, pl_download_watcher watcher,
              pl_error *error)
{
    char *place = pl_problem_locate(file->path);
    if (!place)
        return download_missing(file, mirror, watcher, error);
    /* The user may have changed it on purpose, so it is not replaced. */
    bool sound = !file->sha256 || !is_as_fetched(file, place) ||
                 has_checksum(place, file->sha256, error) ||
                 pl_locate(error, "remove %s to fetch it again", place);
    free(place);
    return sound;
}
