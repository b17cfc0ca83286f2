#include "harness/driver/timer.h"

#include "common/clock.h"
#include "harness/driver/measurement.h"

#include <math.h>

enum { ROUNDS = 5, MAX_BATCH = 20 };
static const double round_seconds = 0.02;

typedef struct timer {
    pl_campaign *campaign;
    pl_group *group;
    pl_verdict *verdicts[PL_MAX_SOLVERS];
    pl_measurement measurements[PL_MAX_SOLVERS];
} timer;

/* Decides the case unless it passes. Returns the reply's timing, which may be NULL. */
static json_t *ask(timer *run, int index, pl_request_kind kind, int count)
{
    pl_campaign *campaign = run->campaign;
    pl_case *asked = &run->group->cases[index];
    if (asked->verdict || !pl_link_alive(campaign->link))
        return NULL;
    pl_error error;
    pl_request request = {.kind = kind, .solver = asked->solver, .count = count};
    json_t *reply = pl_link_call(campaign->link, &request, campaign->timeout, &error);
    if (!reply) {
        pl_campaign_abandon(campaign, asked, error.message);
        return NULL;
    }
    pl_verdict *verdict = json_object_get(reply, "verdict");
    json_t *timing = json_incref(json_object_get(reply, "timing"));
    if (kind == PL_CHECK)
        run->verdicts[index] = json_incref(verdict);
    if (!pl_verdict_is(verdict, "pass"))
        pl_campaign_decide(campaign, asked, json_incref(verdict));
    json_decref(reply);
    return timing;
}

static void time_group(timer *run)
{
    int count = run->group->count;
    int batches[PL_MAX_SOLVERS];
    for (int i = 0; i < count; i++) {
        ask(run, i, PL_CHECK, 0);
        batches[i] = 1;
    }
    for (int i = 0; i < count; i++)
        run->measurements[i].once = ask(run, i, PL_LOAD, 0);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < count; i++) {
            double start = pl_now();
            json_t *timing = run->measurements[i].once ? ask(run, i, PL_SAMPLE, batches[i]) : NULL;
            pl_measurement_add(&run->measurements[i], timing);
            json_decref(timing);
            batches[i] =
                (int)fmin(MAX_BATCH, ceil(batches[i] * round_seconds / (pl_now() - start)));
        }
    for (int i = 0; i < count; i++) {
        pl_case *timed = &run->group->cases[i];
        if (run->measurements[i].once)
            ask(run, i, PL_UNLOAD, 0);
        if (!timed->verdict && pl_link_alive(run->campaign->link)) {
            if (run->measurements[i].once)
                timed->row = pl_measurement_row(&run->measurements[i], timed->name);
            pl_campaign_decide(run->campaign, timed, json_incref(run->verdicts[i]));
        }
        json_decref(run->verdicts[i]);
        pl_measurement_free(&run->measurements[i]);
    }
}

static bool revive(pl_campaign *campaign, pl_error *error)
{
    if (pl_link_alive(campaign->link))
        return true;
    pl_link_stop(campaign->link);
    campaign->link = pl_campaign_start_worker(campaign, error);
    for (int i = 0; campaign->link && i < PL_GREETINGS; i++) {
        json_t *reply = pl_link_receive(campaign->link, error);
        if (!reply)
            return false;
        json_decref(reply);
    }
    return campaign->link != NULL;
}

static bool has_open_case(const pl_group *group)
{
    for (int i = 0; i < group->count; i++)
        if (!group->cases[i].verdict)
            return true;
    return false;
}

bool pl_time_cases(pl_campaign *campaign, pl_error *error)
{
    for (int64_t g = 0; g < campaign->selection.count; g++)
        for (pl_group *group = &campaign->selection.groups[g]; has_open_case(group);) {
            if (!revive(campaign, error))
                return false;
            pl_request request = pl_prepare_request(group, 0, 1);
            json_t *reply =
                pl_link_call(campaign->link, &request, pl_campaign_patience(campaign), error);
            if (!reply)
                return false;
            json_decref(reply);
            time_group(&(timer){.campaign = campaign, .group = group});
        }
    pl_progress_clear(&campaign->progress);
    return true;
}
