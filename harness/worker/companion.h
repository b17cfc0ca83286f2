/* A second user of the same solver, on another thread, with its own context and other numbers. */
#ifndef PL_HARNESS_COMPANION_H
#define PL_HARNESS_COMPANION_H

#include "harness/worker/trial.h"

typedef struct pl_companion pl_companion;

/* Returns once it is running the trial's task over and over. NULL, with a verdict, if it cannot. */
pl_companion *pl_companion_start(const pl_trial *beside, pl_verdict *verdict);

/* Waits until it has made a whole run, however the threads are scheduled. Accepts NULL. */
void pl_companion_await(pl_companion *companion);

/* Accepts NULL. */
void pl_companion_stop(pl_companion *companion, pl_verdict *verdict);

#endif
