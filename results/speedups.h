/* Each solver's speed-up over the baselines, summed up for each operation and precision. */
#ifndef PL_RESULTS_SPEEDUPS_H
#define PL_RESULTS_SPEEDUPS_H

#include "results/table.h"
#include "results/view.h"

/* A table of the geometric mean, the least and the most. It leaves out the baselines themselves. */
pl_text_table pl_speedup_table(const pl_record_view *view);

#endif
