/* A run is a few passes, each in a new worker process. In a pass, the groups that have most to
 * teach take turns in a few slots. */
#include "harness/driver/timer.h"

#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "harness/driver/visit.h"
#include "problems/suite.h"

#include <math.h>
#include <stdlib.h>

enum { SLOTS = 8 };

static const double most_seconds_a_case = 0.3;
/* A later pass takes the problems that are quickest to visit again. It spends no more than this
 * on one, and on all the longer of some seconds and a share of the first pass. */
static const double most_revisit_seconds = 3;
static const double revisits_seconds = 15, revisits_share = 1.0 / 16;
/* A newcomer's size is not known beforehand, so it must find the device almost empty. */
static const double most_resident_share = 1.0 / 16;

typedef struct timer {
    const pl_timer_options *options;
    pl_visit_terms terms;
    double deadline, most_resident_bytes;
    pl_timed_group *groups;
    bool *visited;   /* in this pass */
    bool *revisited; /* in later passes */
    pl_standing *standings;
    pl_slot_map map;
} timer;

/* What another visit by a new process could teach about a group that is not resident. */
static double uncertainty_while_waiting(const timer *run, int64_t index)
{
    const pl_timed_group *waiting = &run->groups[index];
    bool affordable = !run->visited[index] && run->revisited[index] &&
                      pl_now() + pl_revisit_seconds(waiting) < run->deadline;
    double most = 0;
    for (int i = 0; i < waiting->group->count; i++) {
        const pl_timed_case *timed = &waiting->cases[i];
        const pl_measurement *so_far = &timed->measurement;
        if (!timed->open)
            continue;
        if (!waiting->group->cases[i].row && (!run->visited[index] || so_far->discarded == 0))
            return INFINITY;
        double least = so_far->visits < run->options->processes ? 2 * PL_TARGET_UNCERTAINTY : 0;
        if (affordable)
            most = fmax(most, fmax(least, pl_measurement_uncertainty(so_far)));
    }
    return most;
}

static void rate_waiting(timer *run, int64_t index)
{
    run->standings[index] = (pl_standing){uncertainty_while_waiting(run, index), 0};
}

static void say(const timer *run, int slot, bool cleared, int64_t index)
{
    static const char *const expenses[PL_EXPENSES] = {"prepare", "check",  "load",
                                                      "sample",  "unload", "reference"};
    if (!run->options->verbose)
        return;
    const pl_group *group = run->groups[index].group;
    char *problem = pl_spec_name(&group->spec);
    pl_progress_clear(&run->terms.campaign->progress);
    fprintf(stderr, "%.1f s  slot %d %s: %s %s %s", pl_now() - run->terms.campaign->progress.start,
            slot, cleared ? "cleared" : "allocated", group->operation->name,
            pl_precision_name(group->precision), problem);
    for (int i = 0; cleared && i < PL_EXPENSES; i++)
        fprintf(stderr, "%s%s %.2f", i ? ", " : "; seconds to ", expenses[i],
                run->groups[index].spent[i]);
    fputc('\n', stderr);
    free(problem);
}

static bool end_visit(timer *run, int slot, int64_t index, pl_error *error)
{
    if (!pl_visit_end(&run->terms, &run->groups[index], slot, error))
        return false;
    say(run, slot, true, index);
    run->visited[index] = true;
    rate_waiting(run, index);
    return true;
}

static bool has_crowded_case(const pl_timed_group *group)
{
    for (int i = 0; i < group->group->count; i++)
        if (group->cases[i].open && group->cases[i].crowded_out)
            return true;
    return false;
}

static double resident_bytes(const timer *run)
{
    double bytes = 0;
    for (int slot = 0; slot < SLOTS; slot++)
        if (run->map.occupant[slot] != PL_NONE)
            bytes += run->groups[run->map.occupant[slot]].resident_bytes;
    return bytes;
}

/* One newcomer at a time while there is room, and none while a case waits for the whole device. */
static int newcomers_allowed(const timer *run)
{
    double bytes = resident_bytes(run);
    for (int64_t g = 0; bytes > 0 && g < run->map.candidates; g++)
        if (has_crowded_case(&run->groups[g]))
            return 0;
    return bytes <= run->most_resident_bytes && pl_link_alive(run->terms.campaign->link);
}

static bool begin_visit(timer *run, int slot, pl_error *error)
{
    int64_t index = run->map.occupant[slot];
    /* The budget may have run out since the group was rated. */
    if (uncertainty_while_waiting(run, index) == 0 || !pl_link_alive(run->terms.campaign->link))
        return true;
    say(run, slot, false, index);
    return pl_visit_begin(&run->terms, &run->groups[index], slot, resident_bytes(run) == 0, error);
}

/* Applies the policy once. *changed says whether a slot changed hands. */
static bool reassign(timer *run, bool *changed, pl_error *error)
{
    pl_slot_map before = run->map;
    for (int slot = 0; slot < SLOTS; slot++)
        if (before.occupant[slot] != PL_NONE)
            run->standings[before.occupant[slot]] =
                pl_link_alive(run->terms.campaign->link)
                    ? pl_visit_standing(&run->terms, &run->groups[before.occupant[slot]])
                    : (pl_standing){0};
    pl_slot_rules rules = {PL_TARGET_UNCERTAINTY, PL_PATIENCE, newcomers_allowed(run)};
    pl_slot_changes changes;
    if (!pl_reassign_slots(run->standings, rules, &run->map, &changes))
        return pl_raise(error, PL_EXIT_MACHINE, "internal error: the slot maps disagree");
    for (int slot = 0; slot < SLOTS; slot++)
        if ((changes.cleared >> slot & 1) && !end_visit(run, slot, before.occupant[slot], error))
            return false;
    for (int slot = 0; slot < SLOTS; slot++)
        if ((changes.allocated >> slot & 1) && !begin_visit(run, slot, error))
            return false;
    *changed = changes.cleared || changes.allocated;
    return true;
}

static bool anything_waits(const timer *run)
{
    for (int64_t g = 0; g < run->map.candidates; g++)
        if (run->standings[g].uncertainty > PL_TARGET_UNCERTAINTY)
            return true;
    return false;
}

/* Fills the slots, then samples each once. */
static bool run_round(timer *run, pl_error *error)
{
    for (bool changed = true; changed;)
        if (!reassign(run, &changed, error))
            return false;
    if (!pl_journal_healthy(&run->terms.campaign->journal, error))
        return false;
    if (pl_now() > run->deadline)
        run->terms.seconds_a_case = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        int64_t index = run->map.occupant[slot];
        if (index != PL_NONE && !pl_visit_sample(&run->terms, &run->groups[index], slot, error))
            return false;
    }
    return true;
}

static bool is_empty(const pl_slot_map *map)
{
    for (int slot = 0; slot < map->slots; slot++)
        if (map->occupant[slot] != PL_NONE)
            return false;
    return true;
}

static int quickest_first(const void *left, const void *right, void *groups)
{
    double a = pl_revisit_seconds((pl_timed_group *)groups + *(const int64_t *)left);
    double b = pl_revisit_seconds((pl_timed_group *)groups + *(const int64_t *)right);
    return (a > b) - (a < b);
}

static void choose_revisits(timer *run)
{
    int64_t count = run->map.candidates, *order = PL_NEW(int64_t, count);
    for (int64_t g = 0; g < count; g++)
        order[g] = g;
    qsort_r(order, (size_t)count, sizeof *order, quickest_first, run->groups);
    double first_pass = pl_now() - run->terms.campaign->progress.start;
    double left = fmax(revisits_seconds, revisits_share * first_pass);
    for (int64_t k = 0; k < count; k++) {
        double seconds = pl_revisit_seconds(&run->groups[order[k]]);
        left -= seconds;
        run->revisited[order[k]] = left >= 0 && seconds <= most_revisit_seconds;
    }
    free(order);
}

static bool run_pass(timer *run, bool first, pl_error *error)
{
    pl_campaign *campaign = run->terms.campaign;
    for (int64_t g = 0; g < run->map.candidates; g++) {
        run->visited[g] = false;
        rate_waiting(run, g);
    }
    for (bool needs_worker = !first; anything_waits(run) || !is_empty(&run->map);) {
        needs_worker |= !pl_link_alive(campaign->link) && is_empty(&run->map);
        if ((needs_worker && !pl_campaign_replace_worker(campaign, error)) ||
            !run_round(run, error))
            return false;
        needs_worker = false;
    }
    if (first)
        choose_revisits(run);
    return true;
}

static void set_up_groups(timer *run, const pl_selection *selection)
{
    run->groups = PL_NEW(pl_timed_group, selection->count);
    run->visited = PL_NEW(bool, selection->count);
    run->revisited = PL_NEW(bool, selection->count);
    run->standings = PL_NEW(pl_standing, selection->count);
    run->map = (pl_slot_map){SLOTS, {0}, selection->count, PL_NEW(int, selection->count)};
    for (int slot = 0; slot < SLOTS; slot++)
        run->map.occupant[slot] = PL_NONE;
    for (int64_t g = 0; g < selection->count; g++) {
        pl_group *group = &selection->groups[g];
        run->map.slot_of[g] = PL_NONE;
        run->groups[g] = (pl_timed_group){group, .cases = PL_NEW(pl_timed_case, group->count)};
        for (int i = 0; i < group->count; i++) {
            const char *solver = pl_solver_name(selection, group->cases[i].solver);
            run->groups[g].cases[i].open = !group->cases[i].verdict;
            run->groups[g].cases[i].is_reference = strcmp(solver, "reference") == 0;
        }
    }
}

static void release_groups(timer *run)
{
    for (int64_t g = 0; g < run->map.candidates; g++) {
        for (int i = 0; i < run->groups[g].group->count; i++) {
            pl_measurement_free(&run->groups[g].cases[i].measurement);
            json_decref(run->groups[g].cases[i].checked);
        }
        free(run->groups[g].cases);
    }
    free(run->groups);
    free(run->visited);
    free(run->revisited);
    free(run->standings);
    free(run->map.slot_of);
}

bool pl_time_cases(pl_campaign *campaign, const pl_timer_options *options, pl_error *error)
{
    if (options->processes < 1 || options->processes > PL_MAX_VISITS)
        return pl_raise(error, PL_EXIT_USAGE, "--processes must be from 1 to %d", PL_MAX_VISITS);
    const pl_selection *selection = &campaign->selection;
    const json_t *device = json_object_get(json_object_get(campaign->record, "context"), "device");
    double budget = options->budget > 0 ? options->budget : INFINITY;
    /* Half of the budget is for sampling, and half for problems, references and checks. */
    double share = budget / 2 / (double)(selection->case_count * options->processes);
    timer run = {
        .options = options,
        .terms = {campaign, fmin(most_seconds_a_case, share), .energy = isinf(budget)},
        .deadline = campaign->progress.start + budget,
        .most_resident_bytes = most_resident_share * pl_json_get_number(device, "memory_bytes"),
    };
    set_up_groups(&run, selection);
    bool going = true;
    for (int64_t pass = 0; going && pass < PL_MAX_VISITS; pass++)
        if (pass < options->processes || (isfinite(budget) && pl_now() < run.deadline))
            going = run_pass(&run, pass == 0, error);
    release_groups(&run);
    pl_progress_clear(&campaign->progress);
    if (going && campaign->decided < selection->case_count)
        return pl_raise(error, PL_EXIT_MACHINE,
                        "%lld cases got too few good samples: the GPU was in a thermal or "
                        "hardware slowdown",
                        (long long)(selection->case_count - campaign->decided));
    return going;
}
