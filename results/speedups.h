/* Each solver's speed-up over the baselines, summed up for each operation and precision. */
#ifndef PL_RESULTS_SPEEDUPS_H
#define PL_RESULTS_SPEEDUPS_H

#include "results/table.h"
#include "results/view.h"

/* A table of the geometric mean, the least and the most. It leaves out the baselines themselves. */
pl_text_table pl_speedup_table(const pl_record_view *view);

/* Gives the row of each sparse product that beats its baseline `repaid_after`: the number of
 * products that repay the longer analysis and the first values. */
void pl_note_repayments(json_t *record);

#endif
