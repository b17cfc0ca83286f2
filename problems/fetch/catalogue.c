/* Looks problems up in catalogue.txt, which is built into the program. */
#include "problems/fetch/catalogue.h"

#include "common/embedded.h"
#include "common/memory.h"
#include "problems/problem.h"

#include <stdlib.h>
#include <strings.h>

extern const pl_embedded pl_builtin_catalogue[];

static const char collection_url[] = "https://sparse.tamu.edu/MM/";
static const char model_folder[] = "colmap/";

/* The files of a COLMAP model are one problem, which is their folder. */
static char *problem_path(const char *path)
{
    bool in_model = strncmp(path, model_folder, strlen(model_folder)) == 0;
    size_t length = in_model ? (size_t)(basename(path) - path - 1) : strlen(path);
    return pl_format("%.*s", (int)length, path);
}

static pl_remote_file *add_file(pl_catalogue *catalogue, char *path, char *url, const char *sha256)
{
    PL_RESERVE(catalogue->files, catalogue->capacity, catalogue->count + 1);
    pl_remote_file *file = &catalogue->files[catalogue->count++];
    *file = (pl_remote_file){.path = path, .problem = problem_path(path), .url = url};
    file->name = pl_file_stem(file->problem);
    char *suffix = strstr(file->name, "_rhs1");
    if (suffix)
        *suffix = '\0';
    if (strcmp(sha256, "-") != 0)
        file->sha256 = pl_format("%s", sha256);
    return file;
}

pl_catalogue pl_catalogue_load(void)
{
    pl_catalogue catalogue = {0};
    char *text = pl_format("%s", pl_builtin_catalogue[0].text);
    const char *address = "";
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        if (*line == '\0' || *line == '#')
            continue;
        const char *first = strsep(&line, " ");
        const char *second = strsep(&line, " ");
        if (strcmp(first, "at") == 0)
            address = second;
        else
            add_file(&catalogue, pl_format("%s", first),
                     pl_format("%s%s", address, line ? line : basename(first)), second);
    }
    free(text);
    return catalogue;
}

/* The length of the name at the start of `text`. None can lead out of a folder or an address. */
static size_t name_length(const char *text)
{
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    return strspn(text, allowed);
}

static bool is_collection_name(const char *text)
{
    size_t group = name_length(text);
    if (group == 0 || text[group] != '/')
        return false;
    size_t name = name_length(text + group + 1);
    return name > 0 && text[group + 1 + name] == '\0';
}

static void want_name(pl_catalogue *catalogue, const char *name)
{
    for (int64_t i = 0; i < catalogue->count; i++)
        catalogue->files[i].wanted |= strcmp(catalogue->files[i].name, name) == 0;
}

bool pl_catalogue_want_path(pl_catalogue *catalogue, const char *path)
{
    for (int64_t i = 0; i < catalogue->count; i++) {
        if (strcmp(catalogue->files[i].problem, path) == 0) {
            want_name(catalogue, catalogue->files[i].name);
            return true;
        }
    }
    return false;
}

static const char *find_name(const pl_catalogue *catalogue, const char *problem, const char *url)
{
    size_t length = strlen(problem);
    for (int64_t i = 0; i < catalogue->count; i++) {
        const pl_remote_file *file = &catalogue->files[i];
        bool by_name = strncasecmp(file->name, problem, length) == 0 &&
                       (file->name[length] == '\0' || strcmp(file->name + length, "-pre") == 0);
        if (by_name || strcmp(file->url, url) == 0)
            return file->name;
    }
    return NULL;
}

/* Two groups may each have a matrix of the same name, so the group is part of its path and name. */
static void want_from_collection(pl_catalogue *catalogue, const char *problem, const char *url)
{
    char *path = pl_format("mtx/collection/%s.tar.gz", problem);
    pl_remote_file *file = add_file(catalogue, path, pl_format("%s", url), "-");
    free(file->name);
    file->name = pl_format("%s", problem);
    file->wanted = true;
}

bool pl_catalogue_want(pl_catalogue *catalogue, const char *problem)
{
    if (pl_catalogue_want_path(catalogue, problem))
        return true;
    char *url = pl_format("%s%s.tar.gz", collection_url, problem);
    const char *name = find_name(catalogue, problem, url);
    bool known = name || is_collection_name(problem);
    if (name)
        want_name(catalogue, name);
    else if (known)
        want_from_collection(catalogue, problem, url);
    free(url);
    return known;
}

bool pl_completes_problem(const pl_catalogue *catalogue, int64_t index)
{
    const pl_remote_file *file = &catalogue->files[index];
    return index + 1 == catalogue->count || strcmp(file[0].name, file[1].name) != 0;
}

void pl_catalogue_free(pl_catalogue *catalogue)
{
    for (int64_t i = 0; i < catalogue->count; i++) {
        free(catalogue->files[i].path);
        free(catalogue->files[i].problem);
        free(catalogue->files[i].name);
        free(catalogue->files[i].url);
        free(catalogue->files[i].sha256);
    }
    free(catalogue->files);
    *catalogue = (pl_catalogue){0};
}
