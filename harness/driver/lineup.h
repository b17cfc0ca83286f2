/* Which solvers take part in a run. */
#ifndef PL_HARNESS_LINEUP_H
#define PL_HARNESS_LINEUP_H

#include "harness/driver/selection.h"

/* Those that --solver names; else the device's solvers and the plug-ins, and for timing the
 * baselines too. `solvers` is the worker's list. */
bool pl_choose_solvers(const json_t *solvers, const pl_selection_options *options,
                       pl_purpose purpose, bool chosen[PL_MAX_SOLVERS], pl_error *error);

#endif
