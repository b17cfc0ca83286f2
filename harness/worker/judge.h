/* Judges a trial's last run: its status, its results, and what else it did to its arrays. */
#ifndef PL_HARNESS_JUDGE_H
#define PL_HARNESS_JUDGE_H

#include "harness/worker/trial.h"

/* True if the run ended as the task expects, or in a refusal that the task allows. */
bool pl_judge_status(const pl_trial *trial, pl_verdict *verdict);

/* The status, the operation's probe and measures, and the inputs, which must be unchanged. */
void pl_judge_run(pl_trial *trial, pl_verdict *verdict);

/* Fails if a refused call wrote to an output. */
void pl_judge_nothing_written(pl_trial *trial, pl_verdict *verdict);

#endif
