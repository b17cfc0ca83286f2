/* Public problems by name: where each comes from, and where it is kept. */
#ifndef PL_PROBLEMS_FETCH_CATALOGUE_H
#define PL_PROBLEMS_FETCH_CATALOGUE_H

#include "common/error.h"

#include <stdint.h>

typedef struct pl_remote_file {
    char *path;    /* under the folder of real problems, such as "g2o/intel.g2o" */
    char *problem; /* as suites give it: the same, or the folder of a COLMAP model */
    char *name;    /* which the files of one problem share */
    char *url;     /* upstream */
    char *sha256;  /* as served or decompressed; NULL if unknown */
    bool wanted;
} pl_remote_file;

typedef struct pl_catalogue {
    pl_remote_file *files;
    int64_t count, capacity;
} pl_catalogue;

pl_catalogue pl_catalogue_load(void);

/* Marks the files of a problem as wanted. It is given by its name, by its path or, for any matrix
 * of the SuiteSparse collection, as "Group/name". False if there is no such problem. */
bool pl_catalogue_want(pl_catalogue *catalogue, const char *problem);

/* The same, by its path alone. */
bool pl_catalogue_want_path(pl_catalogue *catalogue, const char *path);

/* Whether this is the last of its problem's files. */
bool pl_completes_problem(const pl_catalogue *catalogue, int64_t index);

void pl_catalogue_free(pl_catalogue *catalogue);

#endif
