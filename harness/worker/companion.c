/* Keeps a solver busy on a second thread, so that state which its contexts share is spoiled. */
#include "harness/worker/companion.h"

#include "common/memory.h"
#include "harness/worker/judge.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

struct pl_companion {
    pl_seat seat;
    pl_trial *trial;
    int omp_threads;
    pthread_t thread;
    bool started;
    sem_t runs; /* counts those that have ended */
    atomic_bool stop;
};

static void *keep_running(void *self)
{
    pl_companion *companion = self;
    companion->seat.device->select(companion->seat.device_index, NULL);
    omp_set_num_threads(companion->omp_threads);
    while (!atomic_load(&companion->stop)) {
        pl_trial_reset_outputs(companion->trial);
        pl_trial_scale_inputs(companion->trial, PL_OTHER_NUMBERS);
        pl_trial_run(companion->trial);
        sem_post(&companion->runs);
    }
    return NULL;
}

static bool build(pl_companion *companion, const pl_prepared *prepared, pl_verdict *verdict)
{
    pl_error error;
    if (!pl_seat_open(&companion->seat, &error)) {
        pl_verdict_fail(verdict, "with a second context: %s", error.message);
        return false;
    }
    pl_trial *trial = companion->trial = pl_trial_create(prepared, &companion->seat, true, verdict);
    if (!trial)
        return false;
    trial->run.status = prepared->task.operation->structure(&trial->run);
    if (trial->run.status != PL_OK)
        pl_judge_status(trial, verdict);
    return trial->run.status == PL_OK;
}

pl_companion *pl_companion_start(const pl_trial *beside, pl_verdict *verdict)
{
    pl_companion *companion = PL_NEW(pl_companion, 1);
    companion->seat = pl_seat_twin(beside->seat);
    companion->omp_threads = omp_get_max_threads();
    sem_init(&companion->runs, 0, 0);
    if (build(companion, beside->prepared, verdict)) {
        companion->started = pthread_create(&companion->thread, NULL, keep_running, companion) == 0;
        if (companion->started) {
            sem_wait(&companion->runs);
            return companion;
        }
        pl_verdict_error(verdict, "cannot start a second thread");
    }
    pl_companion_stop(companion, verdict);
    return NULL;
}

void pl_companion_await(pl_companion *companion)
{
    if (!companion)
        return;
    while (sem_trywait(&companion->runs) == 0)
        continue;
    sem_wait(&companion->runs); /* the one under way */
    sem_wait(&companion->runs);
}

void pl_companion_stop(pl_companion *companion, pl_verdict *verdict)
{
    if (!companion)
        return;
    atomic_store(&companion->stop, true);
    if (companion->started)
        pthread_join(companion->thread, NULL);
    if (companion->trial)
        pl_trial_destroy(companion->trial, verdict);
    pl_seat_close(&companion->seat);
    sem_destroy(&companion->runs);
    free(companion);
}
