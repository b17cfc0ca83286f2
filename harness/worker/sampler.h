/* Times a resident case. Times in replies are in ms. */
#ifndef PL_HARNESS_SAMPLER_H
#define PL_HARNESS_SAMPLER_H

#include "harness/worker/trial.h"

/* Uploads, creates the structure and warms up. *timing gets what is measured once: "phases",
 * "peak_memory", "solver_iterations" and the work. NULL if it cannot be timed. */
pl_trial *pl_sampler_load(const pl_prepared *prepared, pl_seat *seat, pl_verdict *verdict,
                          json_t **timing);

/* Takes `count` samples: arrays of the "headline" time, its "values" part, and the "wall" clock. */
json_t *pl_sampler_sample(pl_trial *trial, int count, pl_verdict *verdict);

/* Judges the last timed run, and destroys the trial. */
void pl_sampler_unload(pl_trial *trial, pl_verdict *verdict);

#endif
