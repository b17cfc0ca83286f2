/* The files of plots/assets, which are built into the program. */
#ifndef PL_PLOTS_ASSETS_H
#define PL_PLOTS_ASSETS_H

#include "common/embedded.h"

extern const pl_embedded pl_plot_assets[];

#endif
