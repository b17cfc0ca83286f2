/* Turns a trial's last run into a verdict. */
#include "harness/worker/judge.h"

#include "common/memory.h"
#include "harness/worker/image.h"

#include <stdlib.h>

enum { PIECE_BYTES = 1 << 26, SLICE_BYTES = 1 << 20 };

static bool is_allowed(const pl_task *task, pl_status status)
{
    if (status == task->expected)
        return true;
    /* A NaN may just as honestly surface as a bad pivot or a breakdown. */
    return pl_status_is_numerical(status) && (task->may_refuse || task->expected == PL_NOT_FINITE);
}

bool pl_judge_status(const pl_trial *trial, pl_verdict *verdict)
{
    const pl_run *run = &trial->run;
    if (is_allowed(run->task, run->status))
        return true;
    const char *message = pl_message(run->context);
    const char *expected = pl_status_name(run->task->expected);
    if (run->status == PL_OUT_OF_MEMORY)
        pl_verdict_note_too_large(verdict);
    if (run->status == PL_UNSUPPORTED)
        pl_verdict_skip(verdict, "unsupported: %s", message);
    else if (run->status == PL_OUT_OF_MEMORY || run->status == PL_DEVICE_FAULT)
        pl_verdict_error(verdict, "%s: %s", pl_status_name(run->status), message);
    else if (run->status == PL_OK)
        pl_verdict_fail(verdict, "reported success, but the right status is '%s'", expected);
    else
        pl_verdict_fail(verdict, "the status is '%s' (%s), but should be '%s'",
                        pl_status_name(run->status), message, expected);
    return false;
}

/* The first byte that differs from `before` or, if that is NULL, from poison; or -1. */
static int64_t first_difference(const char *before, const char *after, size_t bytes)
{
    if (!before)
        return pl_first_unpoisoned(after, bytes);
    bool same = true;
#pragma omp parallel for reduction(& : same) if (bytes > 4 * (size_t)SLICE_BYTES)
    for (size_t start = 0; start < bytes; start += SLICE_BYTES) {
        size_t length = bytes - start < SLICE_BYTES ? bytes - start : SLICE_BYTES;
        same &= memcmp(before + start, after + start, length) == 0;
    }
    if (same)
        return -1;
    int64_t byte = 0;
    while (before[byte] == after[byte])
        byte++;
    return byte;
}

/* The first element that differs from what was uploaded, or -1. A large array comes back in pieces,
 * since fresh memory for all of it would cost more than the copy. */
static int64_t first_change(pl_trial *trial, int index)
{
    const pl_task *task = trial->run.task;
    size_t bytes = pl_array_bytes(&task->arrays[index], task->precision);
    const char *before = trial->prepared->image[index];
    size_t most = bytes < PIECE_BYTES ? bytes : PIECE_BYTES;
    char *piece = PL_NEW(char, (int64_t)most);
    int64_t byte = -1;
    for (size_t start = 0; start < bytes && byte < 0; start += most) {
        size_t length = bytes - start < most ? bytes - start : most;
        pl_trial_read_part(trial, index, start, length, piece);
        byte = first_difference(before ? before + start : NULL, piece, length);
        if (byte >= 0)
            byte += (int64_t)start;
    }
    free(piece);
    int64_t size = (int64_t)pl_array_element_size(&task->arrays[index], task->precision);
    return byte < 0 ? -1 : byte / size;
}

void pl_judge_nothing_written(pl_trial *trial, pl_verdict *verdict)
{
    for (int i = 0; i < PL_MAX_ARRAYS; i++) {
        const pl_array *array = &trial->run.task->arrays[i];
        if (pl_array_is_written(array) && first_change(trial, i) >= 0)
            pl_verdict_fail(verdict, "a refused call wrote to %s", array->name);
    }
}

/* Returns the array's numbers if they are wanted. */
static double *inspect_written(pl_trial *trial, int index, bool wanted, pl_verdict *verdict)
{
    const pl_task *task = trial->run.task;
    const pl_array *array = &task->arrays[index];
    if (!wanted && array->padding == 0)
        return NULL;
    void *image = pl_trial_read(trial, index);
    if (pl_array_is_image(array, task->precision))
        return image;
    int64_t touched = pl_image_touched_padding(array, task->precision, image);
    if (touched >= 0)
        pl_verdict_fail(verdict, "wrote between the columns of %s, at element %lld", array->name,
                        (long long)touched);
    double *numbers = wanted ? pl_image_widen(array, task->precision, image) : NULL;
    free(image);
    return numbers;
}

static void inspect_inputs(pl_trial *trial, pl_verdict *verdict)
{
    for (int i = 0; i < PL_MAX_ARRAYS; i++) {
        const pl_array *array = &trial->run.task->arrays[i];
        if (!array->name || pl_array_is_written(array) || array->role == PL_PROBED)
            continue;
        int64_t changed = -1;
        if (array->may_overwrite)
            inspect_written(trial, i, false, verdict);
        else if ((changed = first_change(trial, i)) >= 0)
            pl_verdict_fail(verdict, "changed its input %s, at element %lld", array->name,
                            (long long)changed);
    }
}

static void probe(pl_trial *trial, pl_verdict *verdict)
{
    pl_run *run = &trial->run;
    const pl_array *arrays = run->task->arrays;
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        if (arrays[i].name && arrays[i].role == PL_PROBED)
            pl_trial_write(trial, i, NULL);
    pl_status status = pl_trial_step(trial, "probe", run->task->operation->probe);
    if (status != PL_OK && status != PL_UNSUPPORTED)
        pl_verdict_fail(verdict, "a further call after a good solve ended with '%s' (%s)",
                        pl_status_name(status), pl_message(run->context));
    for (int i = 0; status == PL_OK && i < PL_MAX_ARRAYS; i++)
        if (arrays[i].name && arrays[i].role == PL_PROBED)
            run->result[i] = inspect_written(trial, i, true, verdict);
}

static void judge_results(pl_trial *trial, pl_verdict *verdict)
{
    pl_run *run = &trial->run;
    const json_t *known = pl_approvals_find(trial->prepared->approvals, run);
    if (known) {
        if (!json_object_get(verdict, "metrics"))
            json_object_set_new(verdict, "metrics", json_deep_copy(known));
        return;
    }
    run->task->operation->judge(run, verdict);
    const json_t *metrics = json_object_get(verdict, "metrics");
    if (run->status == PL_OK && !metrics)
        pl_verdict_error(verdict, "nothing was measured, so nothing could fail");
    if (metrics && pl_verdict_is(verdict, "pass"))
        pl_approvals_keep(trial->prepared->approvals, run, metrics);
}

static void measure(pl_trial *trial, pl_verdict *verdict)
{
    pl_run *run = &trial->run;
    const pl_task *task = run->task;
    if (run->status == PL_NOT_POSITIVE_DEFINITE && task->pivot && run->outcome.pivot != task->pivot)
        pl_verdict_fail(verdict, "names pivot %lld, but the first bad one is %lld",
                        (long long)run->outcome.pivot, (long long)task->pivot);
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        if (pl_array_is_written(&task->arrays[i]))
            run->result[i] = inspect_written(trial, i, true, verdict);
    if (run->status == PL_OK && task->operation->probe)
        probe(trial, verdict);
    if (trial->fault == PL_OK)
        judge_results(trial, verdict);
    for (int i = 0; i < PL_MAX_ARRAYS; i++) {
        free(run->result[i]);
        run->result[i] = NULL;
    }
}

void pl_judge_run(pl_trial *trial, pl_verdict *verdict)
{
    if (!pl_judge_status(trial, verdict))
        return;
    const pl_task *task = trial->run.task;
    pl_status status = trial->run.status;
    bool is_one_call = task->operation->headline == PL_TIME_WHOLE_CALL;
    if (status == PL_MISUSE || (is_one_call && status != task->expected))
        pl_judge_nothing_written(trial, verdict);
    else if (status == task->expected)
        measure(trial, verdict);
    else if (task->expected == PL_OK)
        json_object_set_new(verdict, "refused", json_string(pl_status_name(status)));
    inspect_inputs(trial, verdict);
}
