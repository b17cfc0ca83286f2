/* Places a task's arrays for one solver, and makes its calls. */
#include "harness/worker/trial.h"

#include "common/memory.h"
#include "harness/worker/image.h"

#include <stdlib.h>

/* Far longer than enqueueing a small case takes. */
static const double delay_seconds = 2e-3;

static size_t bytes_of(const pl_trial *trial, int array)
{
    return pl_array_bytes(&trial->run.task->arrays[array], trial->run.task->precision);
}

static void note_fault(pl_trial *trial, pl_status status)
{
    if (trial->fault == PL_OK)
        trial->fault = status;
}

static void copy(pl_trial *trial, void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        note_fault(trial, pl_device_copy(trial->arrays.device, trial->stream, to, from, bytes));
}

void pl_trial_write(pl_trial *trial, int array, const void *image)
{
    void *target = trial->run.array[array];
    size_t bytes = bytes_of(trial, array);
    if (image)
        copy(trial, target, image, bytes);
    else
        note_fault(trial, trial->arrays.device->fill(trial->stream, target, PL_POISON, bytes));
}

void pl_trial_read_part(pl_trial *trial, int array, size_t start, size_t bytes, void *to)
{
    copy(trial, to, (const char *)trial->run.array[array] + start, bytes);
}

void *pl_trial_read(pl_trial *trial, int array)
{
    size_t bytes = bytes_of(trial, array);
    void *image = pl_zeroed((int64_t)bytes, 1);
    pl_trial_read_part(trial, array, 0, bytes, image);
    return image;
}

void pl_trial_scale(pl_trial *trial, pl_role role, double factor)
{
    const pl_task *task = trial->run.task;
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        if (task->arrays[i].role == role) {
            void *image = pl_image_create(&task->arrays[i], task->precision, factor);
            pl_trial_write(trial, i, image);
            free(image);
        }
}

void pl_trial_scale_inputs(pl_trial *trial, double factor)
{
    pl_trial_scale(trial, PL_VALUES, factor);
    pl_trial_scale(trial, PL_INPUT, factor);
}

void pl_trial_write_ones(pl_trial *trial)
{
    const pl_task *task = trial->run.task;
    for (int index = 0; index < PL_MAX_ARRAYS; index++) {
        pl_array array = task->arrays[index];
        if (array.role != PL_VALUES)
            continue;
        int64_t count = array.rows * array.cols;
        double *ones = PL_NEW(double, count);
        for (int64_t i = 0; i < count; i += array.cols == 1 ? 1 : array.rows + 1)
            ones[i] = 1;
        array.data = ones;
        void *image = pl_image_create(&array, task->precision, 1);
        pl_trial_write(trial, index, image);
        free(image);
        free(ones);
    }
}

static bool is_restored(const pl_array *array)
{
    return array->role == PL_UPDATED || array->may_overwrite;
}

static bool upload(pl_trial *trial, int index)
{
    const pl_task *task = trial->run.task;
    const pl_array *array = &task->arrays[index];
    size_t bytes = bytes_of(trial, index);
    size_t offset = (size_t)pl_spec_integer(&task->spec, "offset", 0) *
                    pl_array_element_size(array, task->precision);
    trial->run.array[index] = pl_guard_allocate(&trial->arrays, array->name, bytes, offset);
    if (!trial->run.array[index])
        return false;
    pl_trial_write(trial, index, trial->prepared->image[index]);
    return true;
}

void pl_trial_move_values(pl_trial *trial)
{
    for (int i = 0; i < PL_MAX_ARRAYS; i++) {
        const pl_array *array = &trial->run.task->arrays[i];
        if (array->role != PL_VALUES)
            continue;
        void *moved = pl_guard_allocate(&trial->arrays, array->name, bytes_of(trial, i), 0);
        if (!moved)
            continue;
        pl_trial_write(trial, i, NULL);
        trial->run.array[i] = moved;
        pl_trial_write(trial, i, trial->prepared->image[i]);
    }
}

void pl_trial_keep_inputs(pl_trial *trial)
{
    for (int i = 0; i < PL_MAX_ARRAYS && trial->arrays.device != &pl_host_device; i++) {
        const pl_array *array = &trial->run.task->arrays[i];
        if (!is_restored(array))
            continue;
        trial->pristine[i] = pl_guard_allocate(&trial->arrays, array->name, bytes_of(trial, i), 0);
        if (trial->pristine[i])
            copy(trial, trial->pristine[i], trial->run.array[i], bytes_of(trial, i));
    }
}

pl_trial *pl_trial_create(const pl_prepared *prepared, pl_seat *seat, bool traps,
                          pl_verdict *verdict)
{
    const pl_task *task = &prepared->task;
    pl_trial *trial = PL_NEW(pl_trial, 1);
    trial->run = (pl_run){.task = task, .context = seat->context};
    trial->prepared = prepared;
    trial->seat = seat;
    trial->device = seat->device;
    trial->stream = seat->context->stream;
    trial->arrays = trial->workspace = (pl_guard){.device = trial->device,
                                                  .stream = trial->stream,
                                                  .precision = task->precision,
                                                  .traps = traps};
    if (task->operation->headline == PL_TIME_WHOLE_CALL)
        trial->arrays.device = &pl_host_device;
    pl_trial_enter(trial);
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        if (task->arrays[i].name && !upload(trial, i)) {
            pl_verdict_skip_too_large(verdict);
            pl_trial_destroy(trial, verdict);
            return NULL;
        }
    return trial;
}

void pl_trial_enter(pl_trial *trial)
{
    trial->run.context->allocator = pl_guard_allocator(&trial->workspace);
}

static void restore(pl_trial *trial, int array)
{
    const void *pristine = trial->pristine[array];
    pl_trial_write(trial, array, pristine ? pristine : trial->prepared->image[array]);
}

void pl_trial_reset_outputs(pl_trial *trial)
{
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        if (pl_array_is_written(&trial->run.task->arrays[i]))
            restore(trial, i);
}

void pl_trial_reset(pl_trial *trial)
{
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        if (trial->run.task->arrays[i].may_overwrite)
            restore(trial, i);
    pl_trial_reset_outputs(trial);
}

pl_status pl_trial_step(pl_trial *trial, const char *name, pl_status (*step)(pl_run *run))
{
    trial->device->range_push(name);
    pl_status status = step(&trial->run);
    trial->device->range_pop();
    return status;
}

void pl_trial_wait(pl_trial *trial, pl_status enqueued)
{
    pl_run *run = &trial->run;
    pl_status outcome = run->plan ? pl_wait(run->plan, &run->outcome) : PL_OK;
    run->status = enqueued == PL_OK ? outcome : enqueued;
}

void pl_trial_run(pl_trial *trial)
{
    const pl_operation *operation = trial->run.task->operation;
    pl_status status = pl_trial_step(trial, "values", operation->values);
    if (status == PL_OK)
        status = pl_trial_step(trial, "solve", operation->solve);
    pl_trial_wait(trial, status);
}

/* Moves an array of reals aside, and leaves poison. Without room, it stays. */
static void withhold(pl_trial *trial, int index)
{
    const pl_array *array = &trial->run.task->arrays[index];
    size_t bytes = bytes_of(trial, index);
    bool in_stream = trial->arrays.device == trial->device; /* a whole call reads host arrays */
    if (!array->data || array->role == PL_PATTERN || !in_stream)
        return;
    if (!trial->pristine[index])
        trial->pristine[index] = pl_guard_allocate(&trial->arrays, array->name, bytes, 0);
    if (trial->pristine[index]) {
        pl_trial_write(trial, index, NULL);
        copy(trial, trial->pristine[index], trial->prepared->image[index], bytes);
    }
}

/* Enqueues a delay, and behind it either the values or all else. */
static void deliver_late(pl_trial *trial, bool values)
{
    note_fault(trial, trial->device->stall(trial->seat->queue, delay_seconds));
    for (int i = 0; i < PL_MAX_ARRAYS; i++) {
        pl_role role = trial->run.task->arrays[i].role;
        if (role == PL_OUTPUT && !values)
            pl_trial_write(trial, i, NULL);
        else if (trial->pristine[i] && (role == PL_VALUES) == values)
            note_fault(trial, trial->device->enqueue_copy(trial->stream, trial->run.array[i],
                                                          trial->pristine[i], bytes_of(trial, i)));
    }
}

void pl_trial_run_behind_delays(pl_trial *trial)
{
    const pl_operation *operation = trial->run.task->operation;
    for (int i = 0; i < PL_MAX_ARRAYS; i++)
        withhold(trial, i);
    deliver_late(trial, true);
    pl_status status = pl_trial_step(trial, "values", operation->values);
    deliver_late(trial, false);
    if (status == PL_OK)
        status = pl_trial_step(trial, "solve", operation->solve);
    pl_trial_wait(trial, status);
}

void pl_trial_destroy(pl_trial *trial, pl_verdict *verdict)
{
    pl_trial_enter(trial);
    pl_plan_destroy(trial->run.plan);
    note_fault(trial, trial->device->synchronize());
    if (trial->fault != PL_OK)
        pl_verdict_error(verdict, "device fault: %s", trial->device->last_error());
    int64_t leaked_blocks = trial->workspace.count;
    int64_t leaked_bytes = trial->workspace.held_bytes;
    pl_guard_clear(&trial->workspace);
    pl_guard_clear(&trial->arrays);
    if (*trial->arrays.damage || *trial->workspace.damage)
        pl_verdict_fail(verdict, "%s",
                        *trial->arrays.damage ? trial->arrays.damage : trial->workspace.damage);
    if (leaked_blocks > 0)
        pl_verdict_fail(verdict, "leaked %lld bytes of workspace", (long long)leaked_bytes);
    trial->run.context->allocator = trial->device->allocator;
    free(trial->run.state);
    free(trial);
}
