/* Small text files that people type, such as suites, read line by line. */
#ifndef PL_COMMON_LINES_H
#define PL_COMMON_LINES_H

#include "common/error.h"

/* The whole file as a new string. NULL if it is unreadable, binary or over 16 MiB. */
char *pl_read_text(const char *path, pl_error *error);

/* Gets a line without its end, which it may change, and its place as "name:number". */
typedef bool pl_line_reader(void *user, char *line, const char *place, pl_error *error);

/* Cuts the text up in place, at any kind of line end. An error gets its line's place. */
bool pl_read_lines(const char *name, char *text, pl_line_reader *reader, void *user,
                   pl_error *error);

#endif
