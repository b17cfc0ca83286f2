/* The report: one HTML page that needs no network and no other file. */
#ifndef PL_PLOTS_REPORT_H
#define PL_PLOTS_REPORT_H

#include "results/history.h"

/* Writes index.html and results.csv into the folder, which is made if need be. */
bool pl_report_write(const pl_archive *archive, const pl_history *history, const char *folder,
                     pl_error *error);

#endif
