/* Checks a campaign's cases in several workers at once. */
#ifndef PL_HARNESS_CHECKER_H
#define PL_HARNESS_CHECKER_H

#include "harness/driver/campaign.h"
#include "harness/driver/known_failures.h"

typedef struct pl_check_policy {
    int64_t jobs; /* 0 picks a number */
    bool fail_fast;
    pl_known_failures known;
    bool bad_parting; /* set if a worker crashed after its last case */
} pl_check_policy;

/* False if the run cannot go on; a case that fails or crashes is no such reason. */
bool pl_check_cases(pl_campaign *campaign, pl_check_policy *policy, pl_error *error);

#endif
