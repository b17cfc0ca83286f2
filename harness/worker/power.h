/* The power that a GPU draws under a given load. */
#ifndef PL_HARNESS_POWER_H
#define PL_HARNESS_POWER_H

#include "harness/monitor.h"

/* Repeats `run` for about 0.4 s, and returns the mean watts. NaN if the card has no energy counter,
 * or if `run` returns false. */
double pl_mean_power(const pl_monitor *monitor, bool (*run)(void *user), void *user);

#endif
