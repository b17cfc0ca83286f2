/* The verdicts of a run, for people. */
#ifndef PL_HARNESS_SUMMARY_H
#define PL_HARNESS_SUMMARY_H

#include "harness/driver/selection.h"

/* One fault often fails hundreds of cases, which would bury every other. */
enum { PL_EXPLAINED_PER_KIND = 10 };

/* Counts a failure in an object of counts, and returns how many its operation and solver have. */
int64_t pl_count_failure(json_t *kinds, const pl_selection *selection, const pl_group *group,
                         const pl_case *failed);

/* Prints the failures, what was skipped and why, and each solver's counts. Returns the exit code:
 * a pass needs no failure, and at least one passed case from every solver under test. */
pl_exit pl_print_summary(const pl_selection *selection);

#endif
