/* Checks and times the open cases of a campaign, on one worker at a time. */
#ifndef PL_HARNESS_TIMER_H
#define PL_HARNESS_TIMER_H

#include "harness/driver/campaign.h"

/* False if the run itself cannot go on. */
bool pl_time_cases(pl_campaign *campaign, pl_error *error);

#endif
