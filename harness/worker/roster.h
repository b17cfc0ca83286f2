/* The solvers that a worker can run: the built-in ones, the reference, and plug-ins. */
#ifndef PL_HARNESS_ROSTER_H
#define PL_HARNESS_ROSTER_H

#include "common/hash.h"
#include "harness/protocol.h"
#include "solvers/device/device.h"

/* A solver with its context, which is kept between cases since library handles are slow to make. */
typedef struct pl_seat {
    const pl_solver *solver;
    const pl_device *device;
    int device_index;
    const char **settings; /* those of the run that this solver accepts */
    bool is_plugin;
    pl_hash hash; /* of a plug-in's file */
    pl_queue *queue;
    pl_context *context;
} pl_seat;

typedef struct pl_roster {
    pl_seat seats[PL_MAX_SOLVERS];
    int count;
} pl_roster;

/* Loads the plug-ins, and refuses a setting that no solver accepts. Touches no device. */
bool pl_roster_fill(pl_roster *roster, const pl_worker_options *options, pl_error *error);

/* Creates the queue and the context, unless they exist. */
bool pl_seat_open(pl_seat *seat, pl_error *error);

/* A closed seat for the same solver, which borrows this one's settings. */
pl_seat pl_seat_twin(const pl_seat *seat);

void pl_seat_close(pl_seat *seat);

void pl_roster_clear(pl_roster *roster);

#endif
