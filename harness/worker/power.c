/* Averages power between two steps of the energy counter. A second thread watches for them, since a
 * reading takes milliseconds, in which the GPU would idle. */
#include "harness/worker/power.h"

#include "common/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 1000 };

static const double settling_seconds = 0.02; /* for the power to follow the load */
/* Three steps of a slow counter. A step is seen some milliseconds late, which would spoil one. */
static const double least_window = 0.28;
static const double patience = 1;

typedef struct watch {
    const pl_monitor *monitor;
    atomic_bool over;
    double watts;
} watch;

typedef struct reading {
    double time, joules;
} reading;

/* The counter's first step after `earliest`; its joules are NaN if none comes. */
static reading await_step(const watch *watching, reading last, double earliest)
{
    while (!watching->over && pl_now() < earliest + patience) {
        usleep(POLL_MICROSECONDS);
        double joules = pl_monitor_joules(watching->monitor);
        reading next = {pl_now(), joules};
        if (isnan(joules) || (joules != last.joules && next.time >= earliest))
            return next;
        last = next;
    }
    return (reading){pl_now(), NAN};
}

static void *watch_counter(void *self)
{
    watch *watching = self;
    reading start = {pl_now(), pl_monitor_joules(watching->monitor)};
    reading first = await_step(watching, start, start.time + settling_seconds);
    if (!isnan(first.joules)) {
        reading last = await_step(watching, first, first.time + least_window);
        watching->watts = (last.joules - first.joules) / (last.time - first.time);
    }
    watching->over = true;
    return NULL;
}

double pl_mean_power(const pl_monitor *monitor, bool (*run)(void *user), void *user)
{
    watch watching = {.monitor = monitor, .watts = NAN};
    pthread_t thread;
    if (isnan(pl_monitor_joules(monitor)) ||
        pthread_create(&thread, NULL, watch_counter, &watching) != 0)
        return NAN;
    bool going = true;
    while (going && !watching.over)
        going = run(user);
    watching.over = true;
    pthread_join(thread, NULL);
    return going ? watching.watts : NAN;
}
