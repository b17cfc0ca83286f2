/* What a case means for the run, and how it is explained to someone who must act on it. */
#ifndef PL_HARNESS_OUTCOME_H
#define PL_HARNESS_OUTCOME_H

#include "harness/driver/selection.h"

typedef enum pl_standing {
    PL_PASSED,
    PL_FAILED, /* or ended in an error */
    PL_FAILED_AS_EXPECTED,
    PL_SKIPPED,
    PL_NOT_RUN,
    PL_STANDINGS,
} pl_standing;

pl_standing pl_standing_of(const pl_case *judged);

/* Writes lines, each after `indent`: the reason, every measure over its limit, the command that
 * replays the case, and what pl_diagnose found. */
void pl_explain_failure(FILE *file, const char *indent, const pl_selection *selection,
                        const pl_group *group, const pl_case *failed);

#endif
