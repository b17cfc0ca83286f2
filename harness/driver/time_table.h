/* The times of a run, for people. */
#ifndef PL_HARNESS_TIME_TABLE_H
#define PL_HARNESS_TIME_TABLE_H

#include "harness/driver/selection.h"

/* One line for each timed case, with its speed-up over the baseline of its group. */
void pl_print_times(const pl_selection *selection);

#endif
