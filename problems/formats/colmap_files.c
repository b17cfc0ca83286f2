/* Finds the files of a COLMAP model. */
#include "problems/formats/colmap_files.h"

#include "common/memory.h"
#include "common/output.h"
#include "problems/problem.h"

#include <stdlib.h>
#include <string.h>

enum { NEEDED_FILES = PL_POINTS_FILE + 1 };
_Static_assert((int)PL_MODEL_FILES <= (int)PL_MAX_DOCUMENTS, "a problem keeps each file");

char *pl_model_file_name(pl_model_file which, bool binary)
{
    static const char *const stems[] = {"cameras", "images", "points3D", "frames", "rigs"};
    return pl_format("%s.%s", stems[which], binary ? "bin" : "txt");
}

void pl_model_files_free(pl_model_files *files)
{
    for (int i = 0; i < PL_MODEL_FILES; i++)
        free(files->paths[i]);
    *files = (pl_model_files){0};
}

/* Looks under `prefix`, which is empty or ends with a slash. Counts the needed files it finds. */
static int list_files(const char *prefix, bool binary, pl_model_files *files)
{
    int found = 0;
    files->binary = binary;
    for (int i = 0; i < PL_MODEL_FILES; i++) {
        char *name = pl_model_file_name(i, binary), *plain = pl_format("%s%s", prefix, name);
        char *path = pl_find_packed(plain);
        found += path && i < NEEDED_FILES;
        files->paths[i] = path || i >= NEEDED_FILES ? path : pl_format("%s", plain);
        free(plain);
        free(name);
    }
    return found;
}

static int list_folder(const char *folder, bool binary, pl_model_files *files)
{
    char *prefix = pl_format("%s/", folder);
    int found = list_files(prefix, binary, files);
    free(prefix);
    return found;
}

/* A lone file that happens to be called cameras.txt is no model. */
static bool list_beside(const char *path, bool binary, pl_model_files *files)
{
    char *prefix = pl_format("%.*s", (int)(basename(path) - path), path);
    int found = list_files(prefix, binary, files);
    free(prefix);
    bool named = false;
    for (int i = 0; i < NEEDED_FILES; i++)
        named |= strcmp(files->paths[i], path) == 0;
    return named && found > 1;
}

bool pl_find_model(const char *path, pl_model_files *files)
{
    /* COLMAP too prefers the binary form where a folder has both. */
    for (int binary = 1; binary >= 0 && *path; binary--) {
        if (list_folder(path, binary, files) > 0)
            return true;
        pl_model_files_free(files);
        if (list_beside(path, binary, files))
            return true;
        pl_model_files_free(files);
    }
    return false;
}

bool pl_is_whole_model(const char *folder)
{
    bool whole = false;
    for (int binary = 0; binary <= 1; binary++) {
        pl_model_files files;
        whole |= list_folder(folder, binary, &files) == NEEDED_FILES;
        pl_model_files_free(&files);
    }
    return whole;
}

bool pl_spares_model(const char *output, const char *path, pl_error *error)
{
    pl_model_files files;
    if (!pl_find_model(path, &files))
        return true;
    bool spared = true;
    for (int i = 0; spared && i < PL_MODEL_FILES; i++)
        spared = pl_output_spares(output, files.paths[i], error);
    pl_model_files_free(&files);
    return spared;
}
