/* Suites: tables of cases. A line holds operations, precisions, a source and its parameters, and
 * every comma-separated list multiplies the cases:
 *
 *     cholesky     f64,f32  spd n=1,31..33 cond=2,1e4
 *     spmv,spmv-t  f64      mtx/spmv/rajat01.mtx.gz
 *
 * "include NAME" adds another suite, and "jobs N" caps the workers that check it. */
#ifndef PL_PROBLEMS_SUITE_H
#define PL_PROBLEMS_SUITE_H

#include "problems/spec.h"

#include <plumbline/views.h>

typedef struct pl_suite_entry {
    char operation[PL_PARAMETER_SIZE];
    pl_precision precision;
    pl_spec spec;
    char *origin;  /* "file:line", for messages */
    bool built_in; /* so that its file may be missing through no fault of the user's */
} pl_suite_entry;

typedef struct pl_suite {
    pl_suite_entry *entries;
    int64_t count, capacity;
    int max_jobs; /* 0 if there is no cap */
} pl_suite;

/* Appends a built-in suite, or a file. A problem file that lies beside a suite file, or in the
 * working folder, is given by its full path. Operations and parameters are not validated here. */
bool pl_suite_load(const char *name_or_path, pl_suite *suite, pl_error *error);

/* Appends one entry, with copies of its arguments. */
void pl_suite_add(pl_suite *suite, const char *operation, pl_precision precision,
                  const pl_spec *spec, const char *origin);

void pl_suite_free(pl_suite *suite);

/* "f64" or "f32". */
const char *pl_precision_name(pl_precision precision);
bool pl_precision_parse(const char *text, pl_precision *precision, pl_error *error);

#endif
