/* Finds the built-in solvers and loads plug-ins. */
#include "harness/worker/roster.h"

#include "common/memory.h"
#include "harness/machine.h"
#include "reference/reference.h"

#include <dlfcn.h>
#include <plumbline/plumbline.h>
#include <stdlib.h>

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+";

static bool accepts(const pl_solver *solver, const char *setting)
{
    size_t length = strcspn(setting, "=");
    for (const char *const *key = solver->setting_keys; key && *key; key++)
        if (strlen(*key) == length && strncmp(*key, setting, length) == 0)
            return true;
    return false;
}

static pl_seat *add_seat(pl_roster *roster, const pl_solver *solver,
                         const pl_worker_options *options)
{
    const pl_texts *settings = &options->settings;
    pl_seat *seat = &roster->seats[roster->count++];
    *seat = (pl_seat){.solver = solver,
                      .device = pl_device_for(solver->memory),
                      .settings = PL_NEW(const char *, settings->count + 2)};
    int kept = 0;
    /* Profilers cannot see into a graph's loop. The user's own setting comes later, and wins. */
    const char *for_profilers = "pcg-loop=host";
    if (options->in_process && accepts(solver, for_profilers))
        seat->settings[kept++] = for_profilers;
    for (int64_t i = 0; i < settings->count; i++)
        if (accepts(solver, settings->items[i]))
            seat->settings[kept++] = settings->items[i];
    return seat;
}

/* The library stays loaded until the process ends. */
static const pl_solver *load_table(const char *path, pl_error *error)
{
    char *explicit_path = pl_format("%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(explicit_path, RTLD_NOW | RTLD_LOCAL);
    free(explicit_path);
    if (!library) {
        pl_raise(error, PL_EXIT_USAGE, "cannot load the plug-in: %s", dlerror());
        return NULL;
    }
    const pl_solver *(*entry)(void);
    *(void **)&entry = dlsym(library, "pl_plugin_solver");
    const pl_solver *solver = entry ? entry() : NULL;
    if (!solver)
        pl_raise(error, PL_EXIT_USAGE, "%s",
                 entry ? "pl_plugin_solver returned NULL"
                       : "the symbol pl_plugin_solver is missing; see plumbline/solver.h");
    return solver;
}

static bool admit(const pl_roster *roster, const pl_solver *solver, pl_error *error)
{
    if (solver->version != PL_SOLVER_VERSION)
        return pl_raise(error, PL_EXIT_USAGE,
                        "its solver table has version %d, and this program needs version %d; "
                        "rebuild it against this program's plumbline/solver.h",
                        solver->version, PL_SOLVER_VERSION);
    const char *name = solver->name ? solver->name : "";
    if (!*name || name[strspn(name, name_characters)] || strlen(name) >= PL_NAME_SIZE)
        return pl_raise(error, PL_EXIT_USAGE,
                        "its solver's name, '%s', must be 1 to %d letters, digits or _-.+", name,
                        PL_NAME_SIZE - 1);
    if (solver->memory != PL_HOST_MEMORY && solver->memory != PL_DEVICE_MEMORY)
        return pl_raise(error, PL_EXIT_USAGE, "its memory is neither the host's nor the device's");
    for (int i = 0; i < roster->count; i++)
        if (strcmp(roster->seats[i].solver->name, name) == 0)
            return pl_raise(error, PL_EXIT_USAGE, "there already is a solver named '%s'", name);
    if (roster->count == PL_MAX_SOLVERS)
        return pl_raise(error, PL_EXIT_USAGE, "a run has at most %d solvers", PL_MAX_SOLVERS);
    return true;
}

static bool add_plugin(pl_roster *roster, const char *path, const pl_worker_options *options,
                       pl_error *error)
{
    const pl_solver *solver = load_table(path, error);
    if (!solver || !admit(roster, solver, error))
        return pl_locate(error, "%s", path);
    pl_seat *seat = add_seat(roster, solver, options);
    seat->is_plugin = true;
    return pl_hash_file(path, &seat->hash, error);
}

static bool check_setting(const pl_roster *roster, const char *setting, pl_error *error)
{
    if (!strchr(setting, '='))
        return pl_raise(error, PL_EXIT_USAGE, "--set: '%s' is not KEY=VALUE", setting);
    for (int i = 0; i < roster->count; i++)
        if (accepts(roster->seats[i].solver, setting))
            return true;
    return pl_raise(error, PL_EXIT_USAGE, "--set: no solver has the key '%.*s'",
                    (int)strcspn(setting, "="), setting);
}

static bool place_seats(pl_roster *roster, const char *device, pl_error *error)
{
    pl_memory memory;
    int index;
    if (!pl_parse_device(device, &memory, &index, error))
        return false;
    for (int i = 0; i < roster->count; i++)
        roster->seats[i].device_index = roster->seats[i].solver->memory == memory ? index : 0;
    return true;
}

bool pl_roster_fill(pl_roster *roster, const pl_worker_options *options, pl_error *error)
{
    for (const pl_solver *const *solver = pl_solvers(); *solver; solver++)
        add_seat(roster, *solver, options);
    add_seat(roster, &pl_reference_solver, options);
    for (int64_t i = 0; i < options->plugins.count; i++)
        if (!add_plugin(roster, options->plugins.items[i], options, error))
            return false;
    for (int64_t i = 0; i < options->settings.count; i++)
        if (!check_setting(roster, options->settings.items[i], error))
            return false;
    return place_seats(roster, options->device, error);
}

bool pl_seat_open(pl_seat *seat, pl_error *error)
{
    if (seat->context)
        return true;
    if (!seat->queue && !(seat->queue = seat->device->queue_create()))
        return pl_raise(error, PL_EXIT_MACHINE, "cannot create a stream: %s",
                        seat->device->last_error());
    pl_context_options options = {.arrays = seat->solver->memory,
                                  .stream = seat->device->stream(seat->queue),
                                  .settings = seat->settings};
    pl_status status = pl_context_create(seat->solver, &options, &seat->context);
    if (status == PL_OK)
        return true;
    pl_raise(error, status == PL_MISUSE ? PL_EXIT_USAGE : PL_EXIT_FAILED,
             "solver %s cannot start: %s", seat->solver->name, pl_message(seat->context));
    pl_context_destroy(seat->context);
    seat->context = NULL;
    return false;
}

pl_seat pl_seat_twin(const pl_seat *seat)
{
    pl_seat twin = *seat;
    twin.queue = NULL;
    twin.context = NULL;
    return twin;
}

void pl_seat_close(pl_seat *seat)
{
    pl_context_destroy(seat->context);
    if (seat->queue)
        seat->device->queue_destroy(seat->queue);
    seat->context = NULL;
    seat->queue = NULL;
}

void pl_roster_clear(pl_roster *roster)
{
    for (int i = 0; i < roster->count; i++) {
        pl_seat *seat = &roster->seats[i];
        pl_seat_close(seat);
        free((void *)seat->settings);
    }
    roster->count = 0;
}
