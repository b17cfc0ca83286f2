/* Times a resident case. Times in replies are in ms. */
#ifndef PL_HARNESS_SAMPLER_H
#define PL_HARNESS_SAMPLER_H

#include "harness/monitor.h"
#include "harness/worker/trial.h"

/* False if another process is using the GPU. */
bool pl_sampler_has_device(const pl_monitor *monitor, pl_error *error);

/* Uploads, creates the structure and warms up. *timing gets the "resident_bytes", and the "details"
 * for the record's row that are measured only once. NULL if the case cannot be timed. */
pl_trial *pl_sampler_load(const pl_prepared *prepared, pl_seat *seat, pl_verdict *verdict,
                          json_t **timing);

/* Takes `count` samples: arrays of the "headline" time, its "values" part, and the "wall" clock,
 * and whether the GPU was "slowed" or "power_capped" before or after them. */
json_t *pl_sampler_sample(pl_trial *trial, const pl_monitor *monitor, int count,
                          pl_verdict *verdict);

/* Judges the last run, and destroys the trial. Given a monitor, it first measures the power that
 * the case draws, and returns that among "details". */
json_t *pl_sampler_unload(pl_trial *trial, const pl_monitor *monitor, pl_verdict *verdict);

#endif
