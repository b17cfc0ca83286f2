/* The verdicts as JUnit XML, for CI systems. */
#ifndef PL_HARNESS_JUNIT_H
#define PL_HARNESS_JUNIT_H

#include "harness/driver/selection.h"

/* Writes a test suite for each solver. A known failure counts as skipped. */
bool pl_save_junit(const pl_selection *selection, const char *path, pl_error *error);

#endif
