/* One line of a suite: its words, and the cases that its lists multiply out to. */
#ifndef PL_PROBLEMS_SUITE_LINE_H
#define PL_PROBLEMS_SUITE_LINE_H

#include "problems/suite.h"

enum {
    PL_MAX_SUITE_ENTRIES = 100000,
    PL_MAX_LINE_WORDS = 3 + PL_MAX_PARAMETERS, /* operations, precisions, source, parameters */
};

typedef struct pl_suite_line {
    char *words[PL_MAX_LINE_WORDS];
    int count;
} pl_suite_line;

/* Splits the text in place at blanks, up to a word that starts with '#'. Double quotes keep a word
 * together, and blanks next to ',' or '=' are dropped. */
bool pl_suite_line_split(char *text, pl_suite_line *line, pl_error *error);

/* Appends the cases of a line of at least three words, whose third was parsed into `source`. */
bool pl_suite_line_expand(const pl_suite_line *line, const pl_spec *source, const char *origin,
                          pl_suite *suite, pl_error *error);

#endif
