/* Tells a drift from the steps that it was first taken for. */
#ifndef PL_RESULTS_RAMPS_H
#define PL_RESULTS_RAMPS_H

#include "results/misfit.h"

/* A drift that starts or stops within the series is first found as a staircase, each step of which
 * would blame a commit. Puts ramps in their place, and returns the new end. */
pl_segment *pl_join_staircases(pl_stretch series, pl_segment *from, pl_segment *end);

#endif
