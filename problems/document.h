/* A file that a graph was read from, with the places of its variables, so that a result can be
 * written with everything else as it was. */
#ifndef PL_PROBLEMS_DOCUMENT_H
#define PL_PROBLEMS_DOCUMENT_H

#include "common/graph.h"

enum { PL_MAX_DOCUMENTS = 5 };

/* Stands in a slot for a group: the mean reprojection error of each point. */
#define PL_POINT_ERRORS PL_GROUPS

/* The bytes of one number. */
typedef struct pl_slot {
    int64_t offset;
    int32_t length;
    pl_group_id group;
    int64_t entry; /* in the group's values */
    double value;  /* as it was read: while it stays so, the bytes do too */
} pl_slot;

typedef struct pl_document {
    char *name; /* in the model's folder; NULL if the file stands alone */
    bool binary;
    char *bytes;
    int64_t size;
    pl_slot *slots; /* by offset */
    int64_t slot_count, slot_room;
} pl_document;

#endif
