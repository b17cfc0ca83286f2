/* What the driver asks of a worker. Both are this same program, so a request travels as a struct;
 * each gets one line of JSON in reply. A reply with "exit" and "message" is a pl_error. */
#ifndef PL_HARNESS_PROTOCOL_H
#define PL_HARNESS_PROTOCOL_H

#include "harness/commands/command.h"
#include "problems/spec.h"

#include <jansson.h>
#include <limits.h>
#include <plumbline/views.h>

enum { PL_WORKER_SOCKET = 3, PL_NAME_SIZE = 64, PL_MAX_SOLVERS = 16, PL_MAX_TASKS = 64 };

/* What a worker is started with. */
typedef struct pl_worker_options {
    const char *device;
    pl_texts plugins, settings;
    int64_t seed;
    bool in_process;
} pl_worker_options;

typedef enum pl_request_kind {
    PL_LIST_SOLVERS, /* -> "solvers", "plugins"; needs no device */
    PL_OPEN_DEVICE,  /* -> "context" */
    PL_GAUGE,        /* -> the device's measured limits */
    PL_INSPECT,      /* spec -> the "operations" that suit it */
    PL_PREPARE,      /* task, operation, precision, spec, sharers -> nothing */
    PL_CHECK,        /* task, solver, count (1 if it will be timed next) -> "verdict" */
    PL_LOAD,         /* task, solver -> "verdict", and "timing" if it can be timed */
    PL_SAMPLE,       /* task, solver, count -> "verdict", "timing" */
    PL_UNLOAD, /* task, solver, count (1 to measure power) -> "verdict" on the last run, "timing" */
    PL_DUMP,   /* task, and a folder as the source -> nothing */
    PL_DROP,   /* task -> nothing */
} pl_request_kind;

typedef struct pl_request {
    pl_request_kind kind;
    int task;   /* a place in the worker, below PL_MAX_TASKS, that the driver picks */
    int solver; /* an index into "solvers" */
    int count;
    int sharers; /* how many workers share the cores */
    char operation[PL_NAME_SIZE];
    pl_precision precision;
    pl_spec spec; /* its source travels below */
    char source[PATH_MAX];
} pl_request;

typedef struct pl_worker pl_worker;

pl_worker *pl_worker_create(const pl_worker_options *options);

/* A reply with "fatal" means that the device is lost to this process. */
json_t *pl_worker_serve(pl_worker *worker, const pl_request *request);

void pl_worker_destroy(pl_worker *worker);

#endif
