/* How far the times of cases moved between two runs, and how much of that noise could explain. */
#ifndef PL_RESULTS_MOVEMENT_H
#define PL_RESULTS_MOVEMENT_H

#include "results/statistics.h"
#include "results/view.h"

/* Of a case that has a time in both runs. All are logarithms of new over old. */
typedef struct pl_movement {
    double ratio;
    /* The gap between the nearest two processes of the runs; negative if their times overlap. */
    double gap;
    pl_uncertainty own; /* of the ratio, as the case's samples and processes show it */
} pl_movement;

pl_movement pl_movement_between(const pl_result *old, const pl_result *new);

/* The same for the longer of the two timed phases, which is named. Without a record of their
 * samples in both runs, nothing moved and the name is empty. */
pl_movement pl_movement_of_main_phase(const pl_result *old, const pl_result *new,
                                      const char **name);

/* Most cases do not change, so their scatter shows how far two runs differ. This is the part of it
 * that their own uncertainties do not explain; none if there are too few cases to tell. */
pl_uncertainty pl_noise_between_runs(const pl_movement *movements, int64_t count);

#endif
