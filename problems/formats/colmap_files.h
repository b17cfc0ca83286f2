/* Finds the files of a COLMAP model, each of which may be compressed. */
#ifndef PL_PROBLEMS_FORMATS_COLMAP_FILES_H
#define PL_PROBLEMS_FORMATS_COLMAP_FILES_H

#include "common/error.h"

/* Every model has the first three. Only newer ones have frames and rigs. */
typedef enum pl_model_file {
    PL_CAMERAS_FILE,
    PL_IMAGES_FILE,
    PL_POINTS_FILE,
    PL_FRAMES_FILE,
    PL_RIGS_FILE,
    PL_MODEL_FILES
} pl_model_file;

typedef struct pl_model_files {
    bool binary;
    /* A missing file is NULL if models may lack it, and else has the path where it should be. */
    char *paths[PL_MODEL_FILES];
} pl_model_files;

/* Whether `path` is the folder of a model, or one of its files. If so, free the result. */
bool pl_find_model(const char *path, pl_model_files *files);
void pl_model_files_free(pl_model_files *files);

/* Such as "images.txt", as a new string. */
char *pl_model_file_name(pl_model_file which, bool binary);

bool pl_is_whole_model(const char *folder);

/* Whether writing `output` would leave alone the model that `path` names, if it names one. */
bool pl_spares_model(const char *output, const char *path, pl_error *error);

#endif
