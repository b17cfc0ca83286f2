/* Looks problems up in catalogue.txt, which is built into the program. */
#include "problems/fetch/catalogue.h"

#include "common/embedded.h"
#include "common/memory.h"
#include "problems/problem.h"

#include <stdlib.h>
#include <strings.h>

extern const pl_embedded pl_builtin_catalogue[];

static const char collection_url[] = "https://sparse.tamu.edu/MM/";

static pl_remote_file *add_file(pl_catalogue *catalogue, char *path, char *url, const char *sha256)
{
    char *name = pl_file_stem(path);
    char *suffix = strstr(name, "_rhs1");
    if (suffix)
        *suffix = '\0';
    PL_RESERVE(catalogue->files, catalogue->capacity, catalogue->count + 1);
    pl_remote_file *file = &catalogue->files[catalogue->count++];
    *file = (pl_remote_file){.path = path, .name = name, .url = url, .is_rhs = suffix != NULL};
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

static const char *find_name(const pl_catalogue *catalogue, const char *problem, const char *url)
{
    for (int64_t i = 0; i < catalogue->count; i++) {
        const pl_remote_file *file = &catalogue->files[i];
        size_t length = strlen(problem);
        bool by_name = strncasecmp(file->name, problem, length) == 0 &&
                       (file->name[length] == '\0' || strcmp(file->name + length, "-pre") == 0);
        if (by_name || strcmp(file->path, problem) == 0 || strcmp(file->url, url) == 0)
            return file->name;
    }
    return NULL;
}

bool pl_catalogue_want(pl_catalogue *catalogue, const char *problem)
{
    char *url = pl_format("%s%s.tar.gz", collection_url, problem);
    const char *name = find_name(catalogue, problem, url);
    if (!name && is_collection_name(problem)) {
        char *path = pl_format("mtx/collection/%s.tar.gz", basename(problem));
        add_file(catalogue, path, url, "-")->wanted = true;
        return true;
    }
    free(url);
    for (int64_t i = 0; name && i < catalogue->count; i++)
        catalogue->files[i].wanted |= strcmp(catalogue->files[i].name, name) == 0;
    return name != NULL;
}

void pl_catalogue_free(pl_catalogue *catalogue)
{
    for (int64_t i = 0; i < catalogue->count; i++) {
        free(catalogue->files[i].path);
        free(catalogue->files[i].name);
        free(catalogue->files[i].url);
        free(catalogue->files[i].sha256);
    }
    free(catalogue->files);
    *catalogue = (pl_catalogue){0};
}
