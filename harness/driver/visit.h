/* One group's stay in a slot: prepare and load it, sample its solvers in turn, judge and unload. */
#ifndef PL_HARNESS_VISIT_H
#define PL_HARNESS_VISIT_H

#include "harness/driver/campaign.h"
#include "harness/driver/measurement.h"
#include "harness/driver/slots.h"

/* The relative standard error of a median at which sampling stops. */
#define PL_TARGET_UNCERTAINTY 0.005

enum { PL_LEAST_SAMPLES = 3, PL_PATIENCE = 4 };

typedef struct pl_timed_case {
    pl_measurement measurement;
    pl_verdict *checked; /* the verdict of its check, which comes before any timing */
    bool open;           /* it may be visited */
    bool is_reference;
    bool crowded_out; /* it found no room beside others, so it gets a visit to itself */

    /* During a visit. */
    bool loaded;
    int batch, idle_rounds;
    double seconds, milestone;
    double slowed_seconds; /* of those, in batches that were discarded */
} pl_timed_case;

/* What a visit spends its time on. All that the reference solver does is one item. */
typedef enum pl_expense {
    PL_ON_PREPARING,
    PL_ON_CHECKING,
    PL_ON_LOADING,
    PL_ON_SAMPLING,
    PL_ON_UNLOADING, /* with the energy, and the verdict on the last run */
    PL_ON_REFERENCE,
    PL_EXPENSES,
} pl_expense;

typedef struct pl_timed_group {
    pl_group *group;
    pl_timed_case *cases;
    double spent[PL_EXPENSES]; /* seconds of its last visit */
    double resident_bytes;
} pl_timed_group;

typedef struct pl_visit_terms {
    pl_campaign *campaign;
    double seconds_a_case; /* the cap on sampling, once a case has its least samples */
    bool energy;
} pl_visit_terms;

/* Those that return bool give false if the run cannot go on. If the worker dies, the case in flight
 * is decided and the calls that follow do nothing. */
bool pl_visit_begin(const pl_visit_terms *terms, pl_timed_group *visited, int slot, bool alone,
                    pl_error *error);
bool pl_visit_sample(const pl_visit_terms *terms, pl_timed_group *visited, int slot,
                     pl_error *error);
bool pl_visit_end(const pl_visit_terms *terms, pl_timed_group *visited, int slot, pl_error *error);

/* About the seconds that another visit would take. */
double pl_revisit_seconds(const pl_timed_group *visited);

/* That of the group's least certain case that is still worth sampling in this visit. */
pl_standing pl_visit_standing(const pl_visit_terms *terms, const pl_timed_group *visited);

#endif
