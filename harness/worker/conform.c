/* Runs one solver on one task, through each trap in turn. */
#include "harness/worker/conform.h"

#include "harness/worker/companion.h"
#include "harness/worker/image.h"
#include "harness/worker/judge.h"

#include <math.h>
#include <stdlib.h>

const pl_parameter pl_trial_parameters[] = {
    {"before", "values|ones|failure|moved|early-solve|failed-solve|sizes", 0, 0, false,
     "first a run on scaled values, ones, NaN or another array; a solve without values or "
     "factors; or half the size"},
    {"offset", NULL, 0, 63, true, "elements by which every array misses a 256-byte boundary"},
    {"stream", "idle|busy", 0, 0, false, "whether earlier work still holds the stream"},
    {"threads", NULL, 1, 2, true, "with 2, another context of the solver runs at the same time"},
    {"leaks", "check", 0, 0, false, "watches the memory in use over many plans"},
    {"room", "short", 0, 0, false, "refuses each of the solver's allocations in turn"},
    {"runs", NULL, 1, 100, true, "how often the case runs; 2 by default"},
    {0},
};

static void expect_refused_solve(pl_trial *trial, const char *when, pl_verdict *verdict)
{
    pl_trial_reset(trial);
    pl_trial_wait(trial, pl_trial_step(trial, "solve", trial->run.task->operation->solve));
    if (trial->run.status != PL_MISUSE)
        pl_verdict_fail(verdict, "a solve %s ended with '%s', not with misuse", when,
                        pl_status_name(trial->run.status));
    pl_judge_nothing_written(trial, verdict);
}

/* Gives the plan a past, which must leave no trace in the run that is judged. */
static void rehearse(pl_trial *trial, pl_verdict *verdict)
{
    const pl_spec *spec = &trial->run.task->spec;
    if (pl_spec_is(spec, "before", "early-solve")) {
        expect_refused_solve(trial, "before any values", verdict);
        return;
    }
    if (pl_spec_is(spec, "before", "moved")) {
        pl_trial_run(trial);
        pl_trial_move_values(trial);
        return;
    }
    bool solves_failed = pl_spec_is(spec, "before", "failed-solve");
    if (pl_spec_is(spec, "before", "values"))
        pl_trial_scale_inputs(trial, PL_OTHER_NUMBERS);
    else if (pl_spec_is(spec, "before", "failure") || solves_failed)
        pl_trial_scale_inputs(trial, NAN);
    else if (pl_spec_is(spec, "before", "ones"))
        pl_trial_write_ones(trial);
    else
        return;
    pl_trial_run(trial);
    pl_trial_scale_inputs(trial, 1);
    if (solves_failed)
        expect_refused_solve(trial, "after a failed factorisation", verdict);
}

static void run_once(pl_trial *trial)
{
    pl_trial_reset(trial);
    if (pl_spec_is(&trial->run.task->spec, "stream", "busy"))
        pl_trial_run_behind_delays(trial);
    else
        pl_trial_run(trial);
}

/* Values are set once for many solves, so a solve must not use them up. */
static void solve_again(pl_trial *trial)
{
    pl_trial_reset_outputs(trial);
    pl_trial_wait(trial, pl_trial_step(trial, "solve", trial->run.task->operation->solve));
}

/* What a solve leaves behind shows only if the next one has other inputs. */
static void solve_other_inputs(pl_trial *trial)
{
    if (!pl_spec_is(&trial->run.task->spec, "before", "values"))
        return;
    pl_trial_scale(trial, PL_INPUT, -PL_OTHER_NUMBERS);
    solve_again(trial);
    pl_trial_scale(trial, PL_INPUT, 1);
}

/* Only a run that left an answer has bits to repeat. */
static void read_outputs(pl_trial *trial, void *images[PL_MAX_ARRAYS])
{
    for (int i = 0; i < PL_MAX_ARRAYS; i++) {
        bool written = pl_array_is_written(&trial->run.task->arrays[i]);
        images[i] = written && trial->run.status == PL_OK ? pl_trial_read(trial, i) : NULL;
    }
}

/* A solver that promises the same bits is held to them; any other is judged afresh. */
static void judge_repeat(pl_trial *trial, pl_status first_status, void *const first[PL_MAX_ARRAYS],
                         pl_verdict *verdict)
{
    const pl_task *task = trial->run.task;
    if (!(trial->seat->solver->capabilities & PL_REPEATABLE)) {
        pl_judge_run(trial, verdict);
        return;
    }
    if (trial->run.status != first_status && pl_judge_status(trial, verdict))
        pl_verdict_fail(verdict, "the same input ended with '%s', then with '%s'",
                        pl_status_name(first_status), pl_status_name(trial->run.status));
    void *again[PL_MAX_ARRAYS];
    read_outputs(trial, again);
    for (int i = 0; i < PL_MAX_ARRAYS; i++) {
        if (first[i] && again[i] &&
            memcmp(first[i], again[i], pl_array_bytes(&task->arrays[i], task->precision)) != 0)
            pl_verdict_fail(verdict, "the same input gave other bits in %s when it ran again",
                            task->arrays[i].name);
        free(again[i]);
    }
}

static void exercise(pl_trial *trial, int64_t runs, pl_verdict *verdict)
{
    pl_trial_keep_inputs(trial);
    int64_t requests = trial->workspace.requests;
    bool is_one_call = trial->run.task->operation->headline == PL_TIME_WHOLE_CALL;
    bool shared = pl_spec_integer(&trial->run.task->spec, "threads", 1) > 1;
    pl_companion *companion = shared ? pl_companion_start(trial, verdict) : NULL;
    rehearse(trial, verdict);
    run_once(trial);
    void *first[PL_MAX_ARRAYS];
    read_outputs(trial, first);
    pl_judge_run(trial, verdict);
    pl_status first_status = trial->run.status;
    if (runs > 1 && !is_one_call && first_status == PL_OK && pl_verdict_is(verdict, "pass")) {
        pl_companion_await(companion);
        solve_other_inputs(trial);
        solve_again(trial);
        judge_repeat(trial, first_status, first, verdict);
    }
    for (int64_t run = 1; run < runs && pl_verdict_is(verdict, "pass"); run++) {
        run_once(trial);
        judge_repeat(trial, first_status, first, verdict);
    }
    pl_companion_stop(companion, verdict);
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        free(first[i]);
    if (!is_one_call && trial->workspace.requests != requests)
        pl_verdict_fail(verdict, "allocated memory after its structure was created");
}

void pl_conform(const pl_prepared *prepared, pl_seat *seat, bool once, pl_verdict *verdict)
{
    const pl_task *task = &prepared->task;
    pl_trial *trial = pl_trial_create(prepared, seat, true, verdict);
    if (!trial)
        return;
    trial->run.status = pl_trial_step(trial, "structure", task->operation->structure);
    if (trial->run.status == PL_OK)
        exercise(trial, pl_spec_integer(&task->spec, "runs", once ? 1 : 2), verdict);
    else
        pl_judge_status(trial, verdict);
    pl_trial_destroy(trial, verdict);
}
