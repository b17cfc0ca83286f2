/* Takes the timing samples of a resident case. */
#include "harness/worker/sampler.h"

#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "harness/worker/judge.h"
#include "harness/worker/power.h"
#include "harness/worker/timed_loop.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { START, VALUES_DONE, END };

/* A process that has just ended can stay on the driver's list for a moment. */
enum { BUSY_LOOKS = 10, BUSY_PAUSE_MICROSECONDS = 100000 };

typedef struct batch {
    pl_trial *trial;
    pl_verdict *verdict;
    json_t *values, *wall;
} batch;

static json_t *milliseconds(double seconds)
{
    return pl_json_number(1e3 * seconds);
}

/* Waits for the device, and returns the time since *start, which it moves to now. */
static json_t *lap(const pl_device *device, double *start)
{
    device->synchronize();
    double seconds = pl_now() - *start;
    *start += seconds;
    return milliseconds(seconds);
}

static void run_headline(pl_trial *trial)
{
    const pl_operation *operation = trial->run.task->operation;
    pl_queue *queue = trial->seat->queue;
    bool solve_only = operation->headline == PL_TIME_SOLVE;
    pl_status status = PL_OK;
    trial->device->mark(queue, START);
    if (!solve_only) {
        status = operation->values(&trial->run);
        trial->device->mark(queue, VALUES_DONE);
    }
    if (status == PL_OK)
        status = operation->solve(&trial->run);
    if (solve_only)
        trial->device->mark(queue, END);
    pl_trial_wait(trial, status);
    if (!solve_only)
        trial->device->mark(queue, END);
}

static double sample(void *user)
{
    batch *taken = user;
    pl_trial *trial = taken->trial;
    const pl_device *device = trial->device;
    pl_queue *queue = trial->seat->queue;
    pl_trial_reset(trial);
    device->flush_cache(queue);
    device->synchronize();
    double start = pl_now();
    run_headline(trial);
    json_t *wall = lap(device, &start);
    if (trial->run.replayed_seconds > 0)
        json_real_set(wall, 1e3 * trial->run.replayed_seconds);
    json_array_append_new(taken->wall, wall);
    if (!pl_judge_status(trial, taken->verdict))
        return -1;
    if (trial->run.task->operation->headline == PL_TIME_WHOLE_CALL)
        return json_number_value(wall) / 1e3;
    if (trial->run.task->operation->headline != PL_TIME_SOLVE)
        json_array_append_new(taken->values,
                              milliseconds(device->seconds_between(queue, START, VALUES_DONE)));
    return device->seconds_between(queue, START, END);
}

bool pl_sampler_has_device(const pl_monitor *monitor, pl_error *error)
{
    for (int look = 0; look < BUSY_LOOKS; look++) {
        if (pl_monitor_state(monitor).processes <= 1)
            return true;
        usleep(BUSY_PAUSE_MICROSECONDS);
    }
    return pl_raise(
        error, PL_EXIT_MACHINE,
        "another process is using the GPU, so times would mean nothing; nvidia-smi names it");
}

json_t *pl_sampler_sample(pl_trial *trial, const pl_monitor *monitor, int count,
                          pl_verdict *verdict)
{
    batch taken = {trial, verdict, json_array(), json_array()};
    double *seconds = PL_NEW(double, count);
    pl_trial_enter(trial);
    pl_gpu_state before = pl_monitor_state(monitor);
    int stored = pl_timed_loop(sample, &taken, count, seconds);
    pl_gpu_state after = pl_monitor_state(monitor);
    if (stored < count)
        pl_verdict_error(verdict, "only %d of %d timed runs gave a time", stored, count);
    json_t *headline = json_array();
    for (int i = 0; i < stored; i++)
        json_array_append_new(headline, milliseconds(seconds[i]));
    free(seconds);
    return json_pack("{sosososbsb}", "headline", headline, "values", taken.values, "wall",
                     taken.wall, "slowed", before.slowed || after.slowed || after.processes > 1,
                     "power_capped", before.power_capped || after.power_capped);
}

/* The first run, with the phases that are timed only once. */
static void warm_up(pl_trial *trial, json_t *phases)
{
    const pl_task *task = trial->run.task;
    pl_trial_keep_inputs(trial);
    double start = pl_now();
    pl_status status = task->operation->values(&trial->run);
    json_object_set_new(phases, "values", lap(trial->device, &start));
    pl_trial_wait(trial, status == PL_OK ? task->operation->solve(&trial->run) : status);
    json_object_set_new(phases, "solve", lap(trial->device, &start));
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        if (task->arrays[i].role == PL_OUTPUT || task->arrays[i].role == PL_UPDATED)
            free(pl_trial_read(trial, i));
    json_object_set_new(phases, "download", lap(trial->device, &start));
}

static json_t *describe(const pl_trial *trial, json_t *phases)
{
    const pl_task *task = trial->run.task;
    json_t *details =
        json_pack("{sOsIsIso}", "phases", phases, "peak_memory",
                  (json_int_t)trial->workspace.peak_bytes, "solver_iterations",
                  (json_int_t)trial->run.outcome.iterations, "size", pl_json_number(task->size));
    if (task->flops > 0)
        json_object_set_new(details, "flops", pl_json_number(task->flops));
    if (task->bytes > 0)
        json_object_set_new(details, "bytes", pl_json_number(task->bytes));
    if (task->operation->headline == PL_TIME_WHOLE_CALL)
        json_object_set_new(details, "clock", json_string("wall"));
    if (task->operation->annotate)
        task->operation->annotate(&trial->run, details);
    return json_pack("{sosI}", "details", details, "resident_bytes",
                     (json_int_t)trial->arrays.held_bytes + trial->workspace.peak_bytes);
}

pl_trial *pl_sampler_load(const pl_prepared *prepared, pl_seat *seat, pl_verdict *verdict,
                          json_t **timing)
{
    if (prepared->task.expected == PL_MISUSE)
        return NULL;
    double start = pl_now();
    pl_trial *trial = pl_trial_create(prepared, seat, false, verdict);
    if (!trial)
        return NULL;
    json_t *phases = json_pack("{so}", "upload", lap(seat->device, &start));
    trial->run.status = prepared->task.operation->structure(&trial->run);
    json_object_set_new(phases, "structure", lap(seat->device, &start));
    bool built = trial->run.status == PL_OK;
    if (built)
        warm_up(trial, phases);
    else if (trial->run.status == PL_OUT_OF_MEMORY) /* it passed its check, but has company now */
        pl_verdict_skip_too_large(verdict);
    else
        pl_judge_status(trial, verdict);
    /* A refusal may pass, but its time says nothing about solving the problem. */
    if (built && pl_judge_status(trial, verdict) && trial->run.status == prepared->task.expected) {
        *timing = describe(trial, phases);
    } else {
        pl_trial_destroy(trial, verdict);
        trial = NULL;
    }
    json_decref(phases);
    return trial;
}

static bool run_again(void *user)
{
    pl_trial *trial = user;
    pl_trial_reset(trial);
    run_headline(trial);
    return trial->run.status == trial->run.task->expected;
}

static json_t *measure_power(pl_trial *trial, const pl_monitor *monitor)
{
    bool sound = trial->run.status == trial->run.task->expected;
    double watts = sound ? pl_mean_power(monitor, run_again, trial) : NAN;
    return watts > 0 ? json_pack("{s{sf}}", "details", "power", watts) : NULL;
}

json_t *pl_sampler_unload(pl_trial *trial, const pl_monitor *monitor, pl_verdict *verdict)
{
    pl_trial_enter(trial);
    json_t *timing = measure_power(trial, monitor);
    pl_judge_run(trial, verdict);
    pl_trial_destroy(trial, verdict);
    return timing;
}
