/* Public problems by name: where each comes from, and where it is kept. */
#ifndef PL_PROBLEMS_FETCH_CATALOGUE_H
#define PL_PROBLEMS_FETCH_CATALOGUE_H

#include "common/error.h"

#include <stdint.h>

typedef struct pl_remote_file {
    char *path;   /* in suites and on a mirror, such as "bal/problem-49-7776-pre.txt.bz2" */
    char *name;   /* of its problem, which a matrix shares with its right-hand side */
    char *url;    /* upstream */
    char *sha256; /* as served or decompressed; NULL if unknown */
    bool is_rhs, wanted;
} pl_remote_file;

typedef struct pl_catalogue {
    pl_remote_file *files;
    int64_t count, capacity;
} pl_catalogue;

pl_catalogue pl_catalogue_load(void);

/* Marks the files of a problem as wanted. It is given by its name, by its path or, for any matrix
 * of the SuiteSparse collection, as "Group/name". False if there is no such problem. */
bool pl_catalogue_want(pl_catalogue *catalogue, const char *problem);

void pl_catalogue_free(pl_catalogue *catalogue);

#endif
