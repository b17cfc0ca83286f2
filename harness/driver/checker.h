/* Checks the open cases of a campaign on several workers at once, a group at a time each. */
#ifndef PL_HARNESS_CHECKER_H
#define PL_HARNESS_CHECKER_H

#include "harness/driver/campaign.h"

/* jobs = 0 picks the number. A crash or a hang costs one case, and a new worker goes on. False if
 * the run itself cannot go on: a bad problem, or no worker can be started. */
bool pl_check_cases(pl_campaign *campaign, int64_t jobs, pl_error *error);

#endif
