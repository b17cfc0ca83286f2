/* What check and bench share: the cases, the workers' start, the record and the exit code. */
#ifndef PL_HARNESS_CAMPAIGN_H
#define PL_HARNESS_CAMPAIGN_H

#include "harness/driver/journal.h"
#include "harness/driver/progress.h"
#include "harness/driver/selection.h"

typedef struct pl_campaign {
    /* Set by the options. */
    pl_selection_options options;
    const char *out, *junit, *expect, *commit, *shard;
    bool resume;
    double timeout;

    pl_selection selection;
    pl_link *link; /* the worker that made the selection; its device is open */
    json_t *record;
    pl_journal journal;
    bool saved;
    pl_progress progress;
    int64_t decided;
} pl_campaign;

/* Parses the selection's options, those of the record, and the command's own. */
void pl_campaign_parse(pl_campaign *campaign, int argc, char **argv, const char *usage,
                       const pl_option *own);

/* Selects the cases, opens the device and starts the record. */
bool pl_campaign_open(pl_campaign *campaign, pl_purpose purpose, pl_error *error);

/* Starts another worker, and sends the PL_GREETINGS requests that make it ready for cases. */
enum { PL_GREETINGS = 2 };
pl_link *pl_campaign_start_worker(const pl_campaign *campaign, pl_error *error);

/* Replaces campaign->link with a new worker that is ready. */
bool pl_campaign_replace_worker(pl_campaign *campaign, pl_error *error);

pl_request pl_prepare_request(const pl_group *group, int task, int sharers);

/* Reading, generating and references get longer than a case does. */
double pl_campaign_patience(const pl_campaign *campaign);

/* Takes over the verdict, journals it with the case's row, and shows progress. */
void pl_campaign_decide(pl_campaign *campaign, pl_case *decided, pl_verdict *verdict);

/* Decides the case as an error. */
void pl_campaign_abandon(pl_campaign *campaign, pl_case *lost, const char *reason);

/* Writes the record to --out, if that was given. A case that is still open is an error in it. */
bool pl_campaign_save(pl_campaign *campaign, pl_error *error);

void pl_campaign_close(pl_campaign *campaign);

#endif
