/* Serves the driver's requests. This is the only side that loads plug-ins or calls CUDA. */
#include "common/json.h"
#include "common/memory.h"
#include "harness/machine.h"
#include "harness/worker/dump.h"
#include "harness/worker/lifetime.h"
#include "harness/worker/sampler.h"
#include "reference/reference.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>

typedef struct resident {
    pl_prepared *prepared;
    pl_trial *trials[PL_MAX_SOLVERS];
} resident;

struct pl_worker {
    const pl_worker_options *options;
    int threads, blas_threads; /* as the environment set them */
    pl_memory memory;
    pl_monitor *monitor;
    pl_roster roster;
    pl_file_cache cache;
    resident tasks[PL_MAX_TASKS];
};

pl_worker *pl_worker_create(const pl_worker_options *options)
{
    pl_worker *worker = PL_NEW(pl_worker, 1);
    worker->options = options;
    worker->threads = omp_get_max_threads();
    worker->blas_threads = openblas_get_num_threads();
    return worker;
}

static json_t *describe_seat(const pl_seat *seat)
{
    json_t *operations = json_object();
    for (const pl_operation *const *operation = pl_operations; *operation; operation++)
        if ((*operation)->offered_by(seat->solver))
            json_object_set_new(operations, (*operation)->name, json_true());
    uint32_t can = seat->solver->capabilities;
    return json_pack("{sssbsbsbsoss*}", "name", seat->solver->name, "on_device",
                     seat->solver->memory == PL_DEVICE_MEMORY, "f64", can & PL_CAN_F64, "f32",
                     can & PL_CAN_F32, "operations", operations, "plugin_hash",
                     seat->is_plugin ? seat->hash.digits : NULL);
}

static json_t *list_solvers(pl_worker *worker, pl_error *error)
{
    if (!pl_roster_fill(&worker->roster, worker->options, error))
        return NULL;
    json_t *solvers = json_array();
    for (int i = 0; i < worker->roster.count; i++)
        json_array_append_new(solvers, describe_seat(&worker->roster.seats[i]));
    return json_pack("{so}", "solvers", solvers);
}

static json_t *open_device(pl_worker *worker, pl_error *error)
{
    pl_device_info info;
    if (!pl_select_device(worker->options->device, &worker->memory, &info, error))
        return NULL;
    worker->monitor = pl_monitor_open(info.bus_id);
    json_t *context = pl_describe_machine(worker->options->device, error);
    return context ? json_pack("{so}", "context", context) : NULL;
}

static json_t *inspect(pl_worker *worker, const pl_spec *spec, pl_error *error)
{
    pl_problem *problem =
        pl_load_problem(&worker->cache, spec, PL_F64, worker->options->seed, error);
    if (!problem)
        return NULL;
    json_t *operations = json_array();
    for (const pl_operation *const *operation = pl_operations; *operation; operation++)
        if ((*operation)->suits(problem))
            json_array_append_new(operations, json_string((*operation)->name));
    pl_problem_destroy(problem);
    return json_pack("{so}", "operations", operations);
}

static void drop(resident *task)
{
    pl_verdict *unused = pl_verdict_create();
    for (int i = 0; i < PL_MAX_SOLVERS; i++)
        if (task->trials[i])
            pl_trial_destroy(task->trials[i], unused);
    json_decref(unused);
    pl_prepared_destroy(task->prepared);
    *task = (resident){0};
}

static int share(int threads, int sharers)
{
    return sharers > threads ? 1 : threads / (sharers > 1 ? sharers : 1);
}

static json_t *prepare(pl_worker *worker, const pl_request *request, const pl_spec *spec,
                       pl_error *error)
{
    resident *task = &worker->tasks[request->task];
    drop(task);
    omp_set_num_threads(share(worker->threads, request->sharers));
    openblas_set_num_threads(share(worker->blas_threads, request->sharers));
    task->prepared = pl_prepare(&worker->cache, pl_find_operation(request->operation),
                                request->precision, spec, worker->options->seed, error);
    return task->prepared ? json_object() : NULL;
}

static void check(const pl_worker *worker, const pl_prepared *prepared, pl_seat *seat,
                  bool timed_next, pl_verdict *verdict)
{
    const pl_task *task = &prepared->task;
    /* The reference is a yardstick, and slow: repeating its runs would test nobody's code. */
    bool is_reference = seat->solver == &pl_reference_solver;
    bool once = is_reference || worker->options->in_process;
    bool judged_after_timing =
        timed_next && is_reference && task->expected == PL_OK && !task->may_refuse;
    if (task->skip)
        pl_verdict_skip(verdict, "%s", task->skip);
    else if (task->reference_too_slow && is_reference)
        pl_verdict_skip(verdict, "too large for the reference");
    else if (task->reference_skip && is_reference)
        pl_verdict_skip(verdict, "%s", task->reference_skip);
    else if (!judged_after_timing)
        pl_conform_over_lifetime(prepared, seat, once, verdict);
    json_object_set_new(verdict, "size", pl_json_number(task->size));
    if (task->condition > 0)
        json_object_set_new(verdict, "condition", pl_json_number(task->condition));
    if (task->note)
        json_object_set_new(verdict, "note", json_string(task->note));
}

static json_t *run_case(pl_worker *worker, const pl_request *request, pl_error *error)
{
    resident *task = &worker->tasks[request->task];
    pl_seat *seat = &worker->roster.seats[request->solver];
    pl_trial **trial = &task->trials[request->solver];
    if (!pl_seat_open(seat, error))
        return NULL;
    const pl_monitor *monitor = seat->solver->memory == PL_DEVICE_MEMORY ? worker->monitor : NULL;
    if (request->kind != PL_CHECK && !pl_sampler_has_device(monitor, error))
        return NULL;
    pl_verdict *verdict = pl_verdict_create();
    json_t *timing = NULL;
    if (request->kind == PL_CHECK) {
        check(worker, task->prepared, seat, request->count, verdict);
    } else if (request->kind == PL_LOAD) {
        *trial = pl_sampler_load(task->prepared, seat, verdict, &timing);
    } else if (request->kind == PL_SAMPLE) {
        timing = pl_sampler_sample(*trial, monitor, request->count, verdict);
    } else {
        timing = pl_sampler_unload(*trial, request->count ? monitor : NULL, verdict);
        *trial = NULL;
    }
    /* After an error, nothing in this process is trusted for the next case. */
    bool fatal = seat->device->synchronize() != PL_OK || pl_verdict_is(verdict, "error");
    return json_pack("{soso*sb}", "verdict", verdict, "timing", timing, "fatal", fatal);
}

static json_t *dispatch(pl_worker *worker, const pl_request *request, pl_error *error)
{
    pl_spec spec = request->spec;
    spec.source = (char *)request->source;
    switch (request->kind) {
    case PL_LIST_SOLVERS:
        return list_solvers(worker, error);
    case PL_OPEN_DEVICE:
        return open_device(worker, error);
    case PL_GAUGE:
        return pl_describe_limits(worker->memory);
    case PL_INSPECT:
        return inspect(worker, &spec, error);
    case PL_PREPARE:
        return prepare(worker, request, &spec, error);
    case PL_DUMP:
        return pl_dump_task(&worker->tasks[request->task].prepared->task, request->source, error)
                   ? json_object()
                   : NULL;
    case PL_DROP:
        drop(&worker->tasks[request->task]);
        return json_object();
    default:
        return run_case(worker, request, error);
    }
}

json_t *pl_worker_serve(pl_worker *worker, const pl_request *request)
{
    pl_error error = {0};
    json_t *reply = dispatch(worker, request, &error);
    return reply ? reply
                 : json_pack("{siso}", "exit", (int)error.code, "message",
                             pl_json_text(error.message));
}

void pl_worker_destroy(pl_worker *worker)
{
    if (!worker)
        return;
    for (int i = 0; i < PL_MAX_TASKS; i++)
        drop(&worker->tasks[i]);
    pl_file_cache_clear(&worker->cache);
    pl_roster_clear(&worker->roster);
    pl_monitor_close(worker->monitor);
    free(worker);
}
