/* The report's results for a spreadsheet. */
#ifndef PL_PLOTS_CSV_H
#define PL_PLOTS_CSV_H

#include "plots/page.h"

/* One row for each case of each record. */
void pl_write_results_csv(const pl_shown *shown, int count, FILE *out);

#endif
