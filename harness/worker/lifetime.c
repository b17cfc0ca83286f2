/* Checks that span several plans of one context. */
#include "harness/worker/lifetime.h"

#include "harness/worker/conform.h"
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
static void conform_between_smaller(const pl_prepared *prepared, pl_seat *seat, bool once,
                                    pl_verdict *verdict)
{
    pl_error error;
    pl_seat_close(seat);
    pl_prepared *halved = prepare_halved(&prepared->task, &error);
    if (halved && pl_seat_open(seat, &error)) {
        pl_conform(halved, seat, true, verdict);
        pl_conform(prepared, seat, once, verdict);
        pl_conform(halved, seat, true, verdict);
    } else {
        pl_verdict_error(verdict, "before=sizes: %s", error.message);
    }
    pl_prepared_destroy(halved);
}

static void use_one_plan(const pl_prepared *prepared, pl_seat *seat, pl_verdict *verdict)
{
    pl_trial *trial = pl_trial_create(prepared, seat, false, verdict);
    if (!trial)
        return;
    if (prepared->task.operation->structure(&trial->run) == PL_OK)
        pl_trial_run(trial);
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
    if (pl_spec_is(spec, "leaks", "check") && pl_verdict_is(verdict, "pass"))
        look_for_leaks(prepared, seat, verdict);
}
