/* A spec names a problem and the conditions under which it runs: "spd,n=441,cond=1e4,rhs=64".
 * Some parameters belong to the generator, others to the operation or the trial. */
#ifndef PL_PROBLEMS_SPEC_H
#define PL_PROBLEMS_SPEC_H

#include "common/error.h"

#include <stdint.h>

enum { PL_MAX_PARAMETERS = 16, PL_PARAMETER_SIZE = 32 };

typedef struct pl_spec {
    char *source; /* a generator's family, or a file's path */
    bool is_file;
    int count;
    struct {
        char key[PL_PARAMETER_SIZE], value[PL_PARAMETER_SIZE];
    } parameters[PL_MAX_PARAMETERS];
} pl_spec;

/* What one key accepts. Tables of these end with a NULL key. */
typedef struct pl_parameter {
    const char *key;
    const char *words; /* such as "low|high"; may be NULL */
    double min, max;   /* numbers in this range are accepted too, if min < max */
    bool whole;        /* and they must be whole */
    const char *help;
} pl_parameter;

/* Adds a parameter, or replaces its value. */
bool pl_spec_set(pl_spec *spec, const char *key, const char *value, pl_error *error);

/* Checks every parameter against the tables, a list that ends with NULL. */
bool pl_spec_validate(const pl_spec *spec, const pl_parameter *const *tables, pl_error *error);

/* Values of a validated spec. A key that is absent, or holds a word, gives the fallback number. */
const char *pl_spec_text(const pl_spec *spec, const char *key, const char *fallback);
double pl_spec_number(const pl_spec *spec, const char *key, double fallback);
int64_t pl_spec_integer(const pl_spec *spec, const char *key, int64_t fallback);
bool pl_spec_is(const pl_spec *spec, const char *key, const char *word);

/* The last part of a case's name, as a new string: the family, or the file's name without folders
 * and extensions, then ",key=value" for each parameter. */
char *pl_spec_name(const pl_spec *spec);

/* The spec as pl_spec_parse reads it, as a new string: like the name, but with a file's path. */
char *pl_spec_format(const pl_spec *spec);

/* The source is a family if there is one of that name, else a path. A path may hold commas. */
bool pl_spec_parse(const char *text, pl_spec *spec, pl_error *error);

pl_spec pl_spec_copy(const pl_spec *spec);
void pl_spec_free(pl_spec *spec);

#endif
