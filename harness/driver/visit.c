/* Takes one group of cases through its stay in a slot. */
#include "harness/driver/visit.h"

#include "common/clock.h"

#include <math.h>

/* Fewer samples than TRUSTED_SAMPLES can agree by chance. */
enum { TRUSTED_SAMPLES = 10, MAX_BATCH = 32 };

static const double batch_seconds = 0.01;      /* short, so that solvers interleave finely */
static const double progress_ratio = 0.95;     /* a fall in uncertainty that counts as one */
static const double slow_reference = 0.3;      /* seconds a run, past which one sample will do */
static const double reference_share = 1.0 / 3; /* of the time that a case under test gets */
static const double cooling_seconds = 2;       /* how long a slowed GPU gets to recover */

typedef struct call {
    const pl_visit_terms *terms;
    pl_timed_group *visited;
    int slot, index;
} call;

static void close_case(const call *at, pl_verdict *verdict)
{
    pl_timed_case *timed = &at->visited->cases[at->index];
    timed->open = false;
    pl_campaign_decide(at->terms->campaign, &at->visited->group->cases[at->index], verdict);
}

static pl_expense expense_of(const call *at, pl_request_kind kind)
{
    if (at->visited->cases[at->index].is_reference)
        return PL_ON_REFERENCE;
    if (kind == PL_CHECK || kind == PL_LOAD)
        return kind == PL_CHECK ? PL_ON_CHECKING : PL_ON_LOADING;
    return kind == PL_SAMPLE ? PL_ON_SAMPLING : PL_ON_UNLOADING;
}

/* The reply, or NULL if the worker is gone or has failed the case. False ends the run. */
static bool ask(const call *at, pl_request_kind kind, int count, json_t **reply, pl_error *error)
{
    pl_campaign *campaign = at->terms->campaign;
    *reply = NULL;
    if (!pl_link_alive(campaign->link))
        return true;
    pl_request request = {.kind = kind,
                          .task = at->slot,
                          .solver = at->visited->group->cases[at->index].solver,
                          .count = count};
    double start = pl_now();
    *reply = pl_link_call(campaign->link, &request, campaign->timeout, error);
    at->visited->spent[expense_of(at, kind)] += pl_now() - start;
    if (!*reply && error->code != PL_EXIT_FAILED)
        return false;
    if (!*reply) {
        pl_verdict *lost = pl_verdict_create();
        pl_verdict_error(lost, "%s", error->message);
        close_case(at, lost);
    }
    return true;
}

/* Closes the case unless the reply says that it passes. Releases the reply. */
static bool take_reply(const call *at, json_t *reply)
{
    pl_verdict *verdict = json_object_get(reply, "verdict");
    bool passed = reply && pl_verdict_is(verdict, "pass");
    if (passed)
        pl_measurement_add(&at->visited->cases[at->index].measurement,
                           json_object_get(reply, "timing"));
    else if (reply)
        close_case(at, json_incref(verdict));
    json_decref(reply);
    return passed;
}

static bool check(const call *at, pl_error *error)
{
    json_t *reply;
    if (!ask(at, PL_CHECK, 1, &reply, error))
        return false;
    pl_verdict *verdict = json_incref(json_object_get(reply, "verdict"));
    if (take_reply(at, reply))
        at->visited->cases[at->index].checked = verdict;
    else
        json_decref(verdict);
    return true;
}

static bool load(const call *at, bool *alone, pl_error *error)
{
    pl_timed_case *timed = &at->visited->cases[at->index];
    json_t *reply;
    if (!ask(at, PL_LOAD, 0, &reply, error))
        return false;
    const json_t *timing = json_object_get(reply, "timing");
    if (!*alone && reply && pl_verdict_is(json_object_get(reply, "verdict"), "skip")) {
        timed->crowded_out = true;
        json_decref(reply);
        return true;
    }
    double bytes = json_number_value(json_object_get(timing, "resident_bytes"));
    bool timeable = timing != NULL;
    if (!take_reply(at, reply))
        return true;
    if (!timeable) {
        close_case(at, json_incref(timed->checked));
        return true;
    }
    at->visited->resident_bytes += bytes;
    *alone = false;
    timed->loaded = true;
    timed->batch = 1;
    timed->idle_rounds = 0;
    timed->seconds = timed->slowed_seconds = 0;
    timed->milestone = INFINITY;
    return true;
}

static bool prepare(const pl_visit_terms *terms, pl_timed_group *visited, int slot, pl_error *error)
{
    pl_campaign *campaign = terms->campaign;
    pl_request request = pl_prepare_request(visited->group, slot, 1);
    json_t *reply = pl_link_call(campaign->link, &request, pl_campaign_patience(campaign), error);
    if (reply) {
        json_decref(reply);
        return true;
    }
    if (error->code == PL_EXIT_USAGE)
        return pl_locate(error, "%s", visited->group->cases[0].name);
    pl_locate(error, "while preparing the problem");
    for (int i = 0; i < visited->group->count; i++)
        if (visited->cases[i].open) {
            visited->cases[i].open = false;
            pl_campaign_abandon(campaign, &visited->group->cases[i], error->message);
        }
    return true;
}

/* The first case that waits for a visit to itself, or PL_NONE. */
static int first_crowded_out(const pl_timed_group *visited)
{
    for (int i = 0; i < visited->group->count; i++)
        if (visited->cases[i].open && visited->cases[i].crowded_out)
            return i;
    return PL_NONE;
}

bool pl_visit_begin(const pl_visit_terms *terms, pl_timed_group *visited, int slot, bool alone,
                    pl_error *error)
{
    double start = pl_now();
    visited->resident_bytes = 0;
    memset(visited->spent, 0, sizeof visited->spent);
    bool going = prepare(terms, visited, slot, error);
    visited->spent[PL_ON_PREPARING] = pl_now() - start;
    for (int i = 0; going && i < visited->group->count; i++)
        if (visited->cases[i].open && !visited->cases[i].checked)
            going = check(&(call){terms, visited, slot, i}, error);
    int only = first_crowded_out(visited);
    for (int i = 0; going && i < visited->group->count; i++)
        if (visited->cases[i].open && (only == PL_NONE || only == i)) {
            visited->cases[i].crowded_out = false;
            going = load(&(call){terms, visited, slot, i}, &alone, error);
        }
    return going;
}

/* Only a first visit has checks, and a later one then takes as long to judge its last runs. */
double pl_revisit_seconds(const pl_timed_group *visited)
{
    const double *spent = visited->spent;
    double judging = spent[PL_ON_CHECKING] > 0 ? spent[PL_ON_CHECKING] : spent[PL_ON_UNLOADING];
    return spent[PL_ON_PREPARING] + spent[PL_ON_LOADING] + spent[PL_ON_SAMPLING] + judging;
}

/* 0 for a case that has had all the sampling that this visit can give it. */
static double uncertainty_in_visit(const pl_visit_terms *terms, const pl_timed_case *timed)
{
    if (!timed->loaded || !timed->open)
        return 0;
    int64_t samples = pl_visit_samples(&timed->measurement);
    bool enough = samples >= PL_LEAST_SAMPLES ||
                  (timed->is_reference && samples > 0 && timed->seconds > slow_reference);
    bool overheated = timed->slowed_seconds > cooling_seconds;
    double allowed = terms->seconds_a_case * (timed->is_reference ? reference_share : 1);
    if (enough ? timed->seconds >= allowed : overheated)
        return 0;
    return samples < TRUSTED_SAMPLES ? INFINITY : pl_visit_uncertainty(&timed->measurement);
}

static bool wants_samples(const pl_visit_terms *terms, const pl_timed_case *timed)
{
    return uncertainty_in_visit(terms, timed) > PL_TARGET_UNCERTAINTY &&
           timed->idle_rounds < PL_PATIENCE;
}

pl_standing pl_visit_standing(const pl_visit_terms *terms, const pl_timed_group *visited)
{
    pl_standing standing = {0, PL_PATIENCE};
    for (int i = 0; i < visited->group->count; i++) {
        const pl_timed_case *timed = &visited->cases[i];
        double uncertainty = uncertainty_in_visit(terms, timed);
        standing.uncertainty = fmax(standing.uncertainty, uncertainty);
        if (uncertainty > PL_TARGET_UNCERTAINTY && timed->idle_rounds < standing.idle_rounds)
            standing.idle_rounds = timed->idle_rounds;
    }
    return standing;
}

bool pl_visit_sample(const pl_visit_terms *terms, pl_timed_group *visited, int slot,
                     pl_error *error)
{
    for (int i = 0; i < visited->group->count; i++) {
        pl_timed_case *timed = &visited->cases[i];
        if (!wants_samples(terms, timed))
            continue;
        const call at = {terms, visited, slot, i};
        double start = pl_now();
        json_t *reply;
        if (!ask(&at, PL_SAMPLE, timed->batch, &reply, error))
            return false;
        int64_t discarded = timed->measurement.discarded;
        /* A run that was only replayed counts at its own length, so that it gives one sample. */
        const json_t *runs = json_object_get(json_object_get(reply, "timing"), "headline");
        double seconds = fmax(pl_now() - start, 1e-3 * json_number_value(json_array_get(runs, 0)));
        take_reply(&at, reply);
        if (timed->measurement.discarded > discarded)
            timed->slowed_seconds += seconds;
        timed->seconds += seconds;
        timed->batch = (int)fmin(MAX_BATCH, ceil(timed->batch * batch_seconds / seconds));
        double uncertainty = uncertainty_in_visit(terms, timed);
        bool fell = uncertainty <= progress_ratio * timed->milestone;
        timed->milestone = fell ? uncertainty : timed->milestone;
        timed->idle_rounds = fell ? 0 : timed->idle_rounds + 1;
    }
    return true;
}

static void publish(const call *at)
{
    pl_campaign *campaign = at->terms->campaign;
    pl_timed_case *timed = &at->visited->cases[at->index];
    pl_case *result = &at->visited->group->cases[at->index];
    const json_t *device = json_object_get(json_object_get(campaign->record, "context"), "device");
    const json_t *solver = json_array_get(campaign->selection.solvers, result->solver);
    json_decref(result->row);
    result->row = pl_measurement_row(
        &timed->measurement, result->name, at->visited->group->precision == PL_F64,
        json_is_true(json_object_get(solver, "on_device")) ? device : NULL);
    pl_campaign_decide(campaign, result, json_incref(timed->checked));
    timed->open = !timed->is_reference; /* a yardstick, not under test: one visit will do */
}

static bool unload(const call *at, pl_error *error)
{
    pl_timed_case *timed = &at->visited->cases[at->index];
    pl_measurement *measurement = &timed->measurement;
    bool with_energy = at->terms->energy && measurement->visits == 0;
    json_t *reply = NULL;
    if (timed->open && !ask(at, PL_UNLOAD, with_energy, &reply, error))
        return false;
    /* The reference has had no other check. */
    if (reply)
        json_object_update_missing(timed->checked, json_object_get(reply, "verdict"));
    bool passed = take_reply(at, reply);
    pl_measurement_end_visit(measurement, passed);
    timed->loaded = false;
    int64_t needed = timed->is_reference ? 1 : PL_LEAST_SAMPLES;
    if (passed && measurement->headline.count >= needed)
        publish(at);
    return true;
}

bool pl_visit_end(const pl_visit_terms *terms, pl_timed_group *visited, int slot, pl_error *error)
{
    for (int i = 0; i < visited->group->count; i++)
        if (visited->cases[i].loaded && !unload(&(call){terms, visited, slot, i}, error))
            return false;
    pl_campaign *campaign = terms->campaign;
    double start = pl_now();
    if (pl_link_alive(campaign->link))
        json_decref(pl_link_call(campaign->link, &(pl_request){.kind = PL_DROP, .task = slot},
                                 campaign->timeout, error));
    visited->spent[PL_ON_PREPARING] += pl_now() - start;
    visited->resident_bytes = 0;
    return true;
}
