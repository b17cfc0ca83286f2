/* Deals the cases of a check out to workers, and collects their verdicts. */
#include "harness/driver/checker.h"

#include "common/clock.h"
#include "common/memory.h"
#include "harness/driver/outcome.h"

#include <omp.h>
#include <stdlib.h>

/* Each worker has a CUDA context of its own, which takes memory, and time to start. */
enum { USUAL_JOBS = 8, MAX_JOBS = 64, GROUPS_WORTH_A_JOB = 8 };

typedef struct lane {
    pl_link *link;
    int greetings; /* replies that are still due from a new worker */
    pl_group *group;
    bool prepared;
    pl_case *in_flight;
    double sent;
} lane;

typedef struct checker {
    pl_campaign *campaign;
    pl_check_policy *policy;
    lane lanes[MAX_JOBS];
    int jobs;
    int64_t next_group;
    bool alone; /* in the second pass */
    bool stopping;
} checker;

static pl_case *first_open_case(const pl_group *group)
{
    for (int i = 0; group && i < group->count; i++)
        if (!group->cases[i].verdict)
            return &group->cases[i];
    return NULL;
}

static int count_jobs(const pl_campaign *campaign, int64_t asked)
{
    const pl_selection *selection = &campaign->selection;
    if (campaign->options.worker.in_process)
        return 1;
    const int64_t usual_caps[] = {omp_get_max_threads(), USUAL_JOBS, selection->max_jobs,
                                  1 + selection->count / GROUPS_WORTH_A_JOB};
    int64_t jobs = asked > 0 && asked < MAX_JOBS ? asked : MAX_JOBS;
    for (int i = 0; asked == 0 && i < PL_COUNT(usual_caps); i++)
        if (usual_caps[i] > 0 && usual_caps[i] < jobs)
            jobs = usual_caps[i];
    return (int)jobs;
}

/* Memory in use is known only for a whole device, so a search for leaks must have it alone. */
static bool runs_alone(const pl_group *group)
{
    return pl_spec_is(&group->spec, "leaks", "check");
}

/* Sends the lane's next request. With nothing left to do, its group stays NULL. */
static bool advance(checker *run, lane *next, pl_error *error)
{
    pl_campaign *campaign = run->campaign;
    while (!first_open_case(next->group) && run->next_group < campaign->selection.count) {
        next->group = &campaign->selection.groups[run->next_group++];
        next->group = runs_alone(next->group) == run->alone ? next->group : NULL;
        next->prepared = false;
    }
    pl_case *open = run->stopping ? NULL : first_open_case(next->group);
    next->in_flight = NULL;
    if (!open) {
        next->group = NULL;
        if (next != run->lanes)
            pl_link_dismiss(next->link);
    } else if (!pl_link_alive(next->link)) {
        pl_link_stop(next->link);
        next->link = pl_campaign_start_worker(campaign, error);
        next->greetings = PL_GREETINGS;
        next->prepared = false;
        return next->link != NULL;
    } else if (!next->prepared) {
        pl_request request = pl_prepare_request(next->group, 0, run->jobs);
        pl_link_send(next->link, &request, pl_campaign_patience(campaign));
    } else {
        next->in_flight = open;
        next->sent = pl_now();
        pl_link_send(next->link, &(pl_request){.kind = PL_CHECK, .solver = open->solver},
                     campaign->timeout);
    }
    return true;
}

static bool handle_failure(pl_campaign *campaign, const lane *failed, pl_error *error)
{
    if (failed->greetings > 0) {
        error->code = PL_EXIT_MACHINE;
        return pl_locate(error, "a new worker cannot start");
    }
    if (error->code == PL_EXIT_USAGE)
        return failed->in_flight ? false : pl_locate(error, "%s", failed->group->cases[0].name);
    if (failed->in_flight) {
        pl_campaign_abandon(campaign, failed->in_flight, error->message);
        return true;
    }
    pl_locate(error, "while preparing the problem");
    for (pl_case *open; (open = first_open_case(failed->group));)
        pl_campaign_abandon(campaign, open, error->message);
    return true;
}

static void conclude(checker *run, const lane *done)
{
    pl_case *decided = done->in_flight;
    decided->seconds = pl_now() - done->sent;
    pl_known_failures_apply(&run->policy->known, decided->name, decided->verdict);
    run->stopping |= run->policy->fail_fast && pl_standing_of(decided) == PL_FAILED;
}

static bool handle_reply(checker *run, lane *ready, pl_error *error)
{
    json_t *reply = pl_link_receive(ready->link, error);
    if (!reply && !handle_failure(run->campaign, ready, error))
        return false;
    if (ready->greetings > 0)
        ready->greetings--;
    else if (reply && ready->in_flight)
        pl_campaign_decide(run->campaign, ready->in_flight,
                           json_incref(json_object_get(reply, "verdict")));
    else if (reply)
        ready->prepared = true;
    json_decref(reply);
    if (ready->in_flight)
        conclude(run, ready);
    return ready->greetings > 0 || advance(run, ready, error);
}

/* NULL when every lane is idle. */
static lane *wait_for_lane(checker *run)
{
    pl_link *busy[MAX_JOBS];
    bool any = false;
    for (int i = 0; i < run->jobs; i++) {
        busy[i] = run->lanes[i].group ? run->lanes[i].link : NULL;
        any |= busy[i] != NULL;
    }
    return any ? &run->lanes[pl_link_wait_any(busy, run->jobs)] : NULL;
}

/* Only the first lane keeps its worker afterwards. */
static bool run_pass(checker *run, pl_error *error)
{
    bool going = true;
    run->next_group = 0;
    for (int i = 0; going && i < run->jobs; i++)
        going = advance(run, &run->lanes[i], error);
    for (lane *ready; going && (ready = wait_for_lane(run));)
        going = handle_reply(run, ready, error);
    for (; run->jobs > 1; run->jobs--)
        run->policy->bad_parting |= !pl_link_stop(run->lanes[run->jobs - 1].link);
    return going;
}

bool pl_check_cases(pl_campaign *campaign, pl_check_policy *policy, pl_error *error)
{
    checker run = {
        .campaign = campaign, .policy = policy, .jobs = count_jobs(campaign, policy->jobs)};
    run.lanes[0].link = campaign->link;
    bool going = run_pass(&run, error);
    run.alone = true;
    going = going && run_pass(&run, error);
    campaign->link = run.lanes[0].link;
    pl_progress_clear(&campaign->progress);
    return going;
}
