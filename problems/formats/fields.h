/* The records of a COLMAP file, read alike from its text and its binary form. As with the scanner,
 * the first failure is kept, and after it every value is 0. */
#ifndef PL_PROBLEMS_FORMATS_FIELDS_H
#define PL_PROBLEMS_FORMATS_FIELDS_H

#include "problems/formats/records.h"

typedef struct pl_fields {
    pl_source source;
    pl_scanner scanner; /* also holds the failure of a binary file */
    pl_document *document;
    int64_t offset; /* in a binary file */
} pl_fields;

/* A list in a binary file starts with its length, and one in a text ends with its file or line. */
typedef struct pl_list {
    bool on_one_line;
    int64_t remaining;
} pl_list;

/* The document says which form the file has, and receives its bytes. Close it in any case. */
void pl_fields_open(pl_fields *fields, const char *path, pl_document *document, pl_error *error);
bool pl_fields_close(pl_fields *fields);

/* The line or the byte that has been reached, and a failure at such a place. */
int64_t pl_fields_place(const pl_fields *fields);
__attribute__((format(printf, 3, 4))) void pl_fields_fail(pl_fields *fields, int64_t place,
                                                          const char *format, ...);

pl_list pl_fields_list(pl_fields *fields, bool on_one_line);
bool pl_fields_next(pl_fields *fields, pl_list *list);

/* Unsigned, of this many bytes in a binary file; all of eight bytes set is -1. */
int64_t pl_fields_integer(pl_fields *fields, int bytes, const char *what);
double pl_fields_real(pl_fields *fields, const char *what);

/* The same, for a number that a result replaces. */
double pl_fields_slot(pl_fields *fields, const char *what, pl_group_id group, int64_t entry);

/* Passes over a name, which in a text runs to the end of its line. */
void pl_fields_skip_name(pl_fields *fields);

/* Fails if a text's line holds more after `what`. */
void pl_fields_end_line(pl_fields *fields, const char *what);

#endif
