/* The file of --expect: on each line, a case's name or a shell pattern for it, then a reason. */
#ifndef PL_HARNESS_KNOWN_FAILURES_H
#define PL_HARNESS_KNOWN_FAILURES_H

#include "common/error.h"
#include "harness/verdict.h"

#include <stdint.h>

typedef struct pl_known_failures {
    struct pl_known_failure *items;
    int64_t count, capacity;
} pl_known_failures;

bool pl_known_failures_load(pl_known_failures *known, const char *path, pl_error *error);

/* A listed case that failed gets its reason as "expected"; one that passed now fails. */
void pl_known_failures_apply(const pl_known_failures *known, const char *name, pl_verdict *verdict);

void pl_known_failures_free(pl_known_failures *known);

#endif
