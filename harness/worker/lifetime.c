/* Checks that span several plans of one context. */
#include "harness/worker/lifetime.h"

#include "common/json.h"
#include "harness/worker/conform.h"
#include "harness/worker/judge.h"
#include "problems/generate.h"

/* CUDA accounts for memory in steps of 2 MiB, so a leak of 128 KiB a plan shows in every round. */
enum { LEAK_ROUNDS = 3, PLANS_PER_ROUND = 16, LEAST_LEAK_BYTES = 16 };

static pl_prepared *prepare_halved(const pl_task *task, pl_error *error)
{
    pl_spec spec = task->spec;
    for (const char *const *key = pl_size_keys; *key; key++) {
        int64_t size = pl_spec_integer(&spec, *key, 0);
        char half[PL_PARAMETER_SIZE];
        snprintf(half, sizeof half, "%lld", (long long)(size + 1) / 2);
        if (size > 0 && !pl_spec_set(&spec, *key, half, error))
            return NULL;
    }
    pl_file_cache cache = {0};
    pl_prepared *halved =
        pl_prepare(&cache, task->operation, task->precision, &spec, task->seed, error);
    pl_file_cache_clear(&cache);
    return halved;
}

/* The context is new, since an old one's buffers may have grown large enough for anything. */
static void conform_between_smaller(const pl_prepared *prepared, const pl_seat *seat, bool once,
                                    pl_verdict *verdict)
{
    pl_error error;
    pl_seat fresh = pl_seat_twin(seat);
    pl_prepared *halved = prepare_halved(&prepared->task, &error);
    if (halved && pl_seat_open(&fresh, &error)) {
        pl_conform(halved, &fresh, true, verdict);
        pl_conform(prepared, &fresh, once, verdict);
        pl_conform(halved, &fresh, true, verdict);
    } else {
        pl_verdict_error(verdict, "before=sizes: %s", error.message);
    }
    pl_seat_close(&fresh);
    pl_prepared_destroy(halved);
}

static void create_and_run(pl_trial *trial)
{
    trial->run.status = pl_trial_step(trial, "structure", trial->run.task->operation->structure);
    if (trial->run.status == PL_OK)
        pl_trial_run(trial);
}

typedef enum shortage { NEVER_ASKED, GAVE_UP, FELL_BACK } shortage;

static shortage refuse_requests(const pl_prepared *prepared, pl_seat *seat, int64_t first,
                                int64_t last, pl_verdict *verdict)
{
    pl_trial *trial = pl_trial_create(prepared, seat, true, verdict);
    if (!trial)
        return NEVER_ASKED;
    trial->workspace.first_refused = first;
    trial->workspace.last_refused = last;
    create_and_run(trial);
    shortage outcome = trial->run.status == PL_OUT_OF_MEMORY ? GAVE_UP : FELL_BACK;
    if (trial->workspace.requests < first)
        outcome = NEVER_ASKED;
    if (outcome == GAVE_UP)
        pl_judge_nothing_written(trial, verdict);
    else
        pl_judge_run(trial, verdict);
    pl_trial_destroy(trial, verdict);
    return outcome;
}

/* Each request is refused alone, which leaves room for a fallback, and then with all later ones.
 * The last plan gets all that it asks for, and so shows that the context has come to no harm. */
static void run_short_of_room(const pl_prepared *prepared, pl_seat *seat, pl_verdict *verdict)
{
    int64_t fallbacks = 0;
    for (int64_t request = 1; pl_verdict_is(verdict, "pass"); request++) {
        shortage outcome = refuse_requests(prepared, seat, request, request, verdict);
        if (outcome == NEVER_ASKED)
            break;
        fallbacks += outcome == FELL_BACK;
        refuse_requests(prepared, seat, request, INT64_MAX, verdict);
        if (!pl_verdict_is(verdict, "pass"))
            json_object_set_new(verdict, "reason",
                                json_sprintf("with allocation %lld refused: %s", (long long)request,
                                             pl_json_get_text(verdict, "reason")));
    }
    json_object_set_new(verdict, "fallbacks", json_integer(fallbacks));
}

static void use_one_plan(const pl_prepared *prepared, pl_seat *seat, pl_verdict *verdict)
{
    pl_trial *trial = pl_trial_create(prepared, seat, false, verdict);
    if (!trial)
        return;
    create_and_run(trial);
    pl_trial_destroy(trial, verdict);
}

/* Finds memory that never passed through the context's allocator. A cache fills; a leak goes on. */
static void look_for_leaks(const pl_prepared *prepared, pl_seat *seat, pl_verdict *verdict)
{
    int64_t growth = 0;
    for (int round = 0; round < LEAK_ROUNDS; round++) {
        int64_t before = seat->device->used_bytes();
        for (int plan = 0; plan < PLANS_PER_ROUND; plan++)
            use_one_plan(prepared, seat, verdict);
        growth = (seat->device->used_bytes() - before) / PLANS_PER_ROUND;
        if (growth < LEAST_LEAK_BYTES)
            return;
    }
    pl_verdict_fail(verdict, "leaks about %lld bytes with each plan", (long long)growth);
}

void pl_conform_over_lifetime(const pl_prepared *prepared, pl_seat *seat, bool once,
                              pl_verdict *verdict)
{
    const pl_spec *spec = &prepared->task.spec;
    if (pl_spec_is(spec, "before", "sizes"))
        conform_between_smaller(prepared, seat, once, verdict);
    else
        pl_conform(prepared, seat, once, verdict);
    if (pl_spec_is(spec, "room", "short"))
        run_short_of_room(prepared, seat, verdict);
    if (pl_spec_is(spec, "leaks", "check") && pl_verdict_is(verdict, "pass"))
        look_for_leaks(prepared, seat, verdict);
}
