/* Checks and times the open cases of a campaign, as docs/timing.md describes. */
#ifndef PL_HARNESS_TIMER_H
#define PL_HARNESS_TIMER_H

#include "harness/driver/campaign.h"

typedef struct pl_timer_options {
    double budget;     /* seconds for the whole run; 0 is none */
    int64_t processes; /* the workers over which a case's samples are spread, where that is cheap */
    bool verbose;      /* say which slots are cleared and allocated */
} pl_timer_options;

/* False if the run itself cannot go on, or the GPU was in no state to be timed. */
bool pl_time_cases(pl_campaign *campaign, const pl_timer_options *options, pl_error *error);

#endif
