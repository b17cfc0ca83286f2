/* The whole check of one solver on one task, with every trap set. */
#ifndef PL_HARNESS_CONFORM_H
#define PL_HARNESS_CONFORM_H

#include "harness/worker/trial.h"

/* The parameters that apply to every operation. */
extern const pl_parameter pl_trial_parameters[];

/* With `once`, the run is not repeated, which suits profilers and debuggers. */
void pl_conform(const pl_prepared *prepared, pl_seat *seat, bool once, pl_verdict *verdict);

#endif
