/* What the readers of graphs share: variables that remember their place, and tables of ids. */
#ifndef PL_PROBLEMS_FORMATS_RECORDS_H
#define PL_PROBLEMS_FORMATS_RECORDS_H

#include "problems/document.h"
#include "problems/formats/scanner.h"

void pl_add_slot(pl_document *document, pl_slot slot);

/* Reads a number, and notes that its place in the text belongs to this entry of a group. */
double pl_scan_slot(pl_scanner *scanner, const char *what, pl_document *document, pl_group_id group,
                    int64_t entry);

/* Gives the document the scanner's transcript, once the whole text has been read. */
void pl_take_transcript(pl_scanner *scanner, pl_document *document);

/* Appends a variable of zeros, and returns its index. *room counts numbers. */
int64_t pl_append_variable(pl_graph *graph, pl_group_id group, int64_t *room);

/* Appends a factor whose numbers the caller then fills, and returns its index. */
int64_t pl_append_factor(pl_graph *graph, int64_t *room);

/* Whether four numbers can be scaled to unit length. */
bool pl_is_rotation(const double quaternion[4]);

typedef struct pl_id {
    int64_t id, index;
    int64_t place; /* a line, or a byte */
} pl_id;

typedef struct pl_ids {
    pl_id *items;
    int64_t count, room;
} pl_ids;

/* The id's index is the number of those before it. */
void pl_ids_add(pl_ids *ids, int64_t id, int64_t place);

/* Sorts by id, and returns the second use of an id, or NULL. */
const pl_id *pl_ids_sort(pl_ids *ids);

/* The index of an id in a sorted table, or -1. */
int64_t pl_ids_find(const pl_ids *ids, int64_t id);

#endif
