/* The verdicts of a run, for people. */
#ifndef PL_HARNESS_SUMMARY_H
#define PL_HARNESS_SUMMARY_H

#include "harness/driver/selection.h"

/* Prints the failures, what was skipped and why, and each solver's counts. Returns the exit code:
 * a pass needs no failure, and at least one passed case from every solver under test. */
pl_exit pl_print_summary(const pl_selection *selection);

#endif
