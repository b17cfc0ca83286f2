/* The times of a run, for people. */
#ifndef PL_HARNESS_TIME_TABLE_H
#define PL_HARNESS_TIME_TABLE_H

#include "results/view.h"

/* One line for each timed case, with its speed-up over the baseline of its problem. */
void pl_print_times(const pl_record_view *view);

#endif
