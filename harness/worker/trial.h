/* A trial holds one solver's copy of a task: its arrays, its plan and its workspace. */
#ifndef PL_HARNESS_TRIAL_H
#define PL_HARNESS_TRIAL_H

#include "harness/worker/guard.h"
#include "harness/worker/roster.h"
#include "harness/worker/task.h"

typedef struct pl_trial {
    pl_run run;
    const pl_prepared *prepared;
    pl_seat *seat;
    const pl_device *device;
    void *stream;
    pl_guard arrays, workspace;
    void *pristine[PL_MAX_ARRAYS]; /* copies on the device, from which to restore quickly */
    pl_status fault;               /* the first failure of the harness's own device calls */
} pl_trial;

/* Allocates and uploads the arrays. NULL, with a verdict that says why, if they do not fit. */
pl_trial *pl_trial_create(const pl_prepared *prepared, pl_seat *seat, bool traps,
                          pl_verdict *verdict);

/* Before the first run, copies what runs overwrite. Without room on the device for that, they are
 * restored from the host. */
void pl_trial_keep_inputs(pl_trial *trial);

/* Gives the solver's context this trial's allocator; several trials may be resident. */
void pl_trial_enter(pl_trial *trial);

/* Replaces an array's contents; with no image, poisons it. */
void pl_trial_write(pl_trial *trial, int array, const void *image);

/* An array's contents, as a new image. */
void *pl_trial_read(pl_trial *trial, int array);
void pl_trial_read_part(pl_trial *trial, int array, size_t start, size_t bytes, void *to);

/* Writes the task's values and inputs, multiplied by a factor, such as this one. */
#define PL_OTHER_NUMBERS 0.1875
void pl_trial_scale_inputs(pl_trial *trial, double factor);

/* The same for one of those two roles. */
void pl_trial_scale(pl_trial *trial, pl_role role, double factor);

/* Writes the easiest values there are: an identity matrix, or a vector of ones. */
void pl_trial_write_ones(pl_trial *trial);

/* Puts the values at a new address, and leaves poison at the old. Without room, they stay. */
void pl_trial_move_values(pl_trial *trial);

/* Restores what a run overwrites, and poisons the outputs. */
void pl_trial_reset(pl_trial *trial);

/* The same, but leaves the values alone, since they may hold the solver's factors. */
void pl_trial_reset_outputs(pl_trial *trial);

/* Runs one of the operation's steps inside a profiler range. */
pl_status pl_trial_step(pl_trial *trial, const char *name, pl_status (*step)(pl_run *run));

/* Waits for the plan, and sets run.status: `enqueued` if that is a failure, else the outcome. */
void pl_trial_wait(pl_trial *trial, pl_status enqueued);

/* Values, solve and wait. */
void pl_trial_run(pl_trial *trial);

/* The same, but each step's arrays reach it only after a delay in the stream. Work that does not
 * keep to the stream's order reads poison, or is overwritten by it. */
void pl_trial_run_behind_delays(pl_trial *trial);

/* Destroys the plan, and adds leaks, damaged guards and device faults to the verdict. */
void pl_trial_destroy(pl_trial *trial, pl_verdict *verdict);

#endif
