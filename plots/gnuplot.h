/* Runs gnuplot. */
#ifndef PL_PLOTS_GNUPLOT_H
#define PL_PLOTS_GNUPLOT_H

#include "common/error.h"

/* What the script prints, as a new string. NULL, as the machine's fault, if gnuplot is missing or
 * fails. */
char *pl_gnuplot(const char *script, pl_error *error);

#endif
