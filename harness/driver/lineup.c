/* Chooses the solvers of a run. */
#include "harness/driver/lineup.h"

#include "common/json.h"
#include "harness/machine.h"

static bool is_on_device(const json_t *solver)
{
    return json_is_true(json_object_get(solver, "on_device"));
}

static bool is_default(const json_t *solver, pl_memory memory, pl_purpose purpose)
{
    const char *name = pl_json_get_text(solver, "name");
    if (json_object_get(solver, "plugin_hash"))
        return true;
    if (strcmp(name, "reference") == 0)
        return purpose == PL_TO_BENCH;
    if (strcmp(name, "bare") == 0 && purpose != PL_TO_BENCH)
        return false; /* a speed baseline, which is known not to conform */
    return is_on_device(solver) == (memory == PL_DEVICE_MEMORY);
}

static bool choose_named(const json_t *solvers, const char *names, bool chosen[PL_MAX_SOLVERS],
                         pl_error *error)
{
    for (const char *name = names;; name++) {
        size_t length = strcspn(name, ",");
        size_t i = 0;
        for (; i < json_array_size(solvers); i++) {
            const char *known = pl_json_get_text(json_array_get(solvers, i), "name");
            if (strlen(known) == length && strncmp(known, name, length) == 0)
                break;
        }
        if (i == json_array_size(solvers))
            return pl_raise(error, PL_EXIT_USAGE, "--solver: there is no solver '%.*s' in this run",
                            (int)length, name);
        chosen[i] = true;
        name += length;
        if (!*name)
            return true;
    }
}

bool pl_choose_solvers(const json_t *solvers, const pl_selection_options *options,
                       pl_purpose purpose, bool chosen[PL_MAX_SOLVERS], pl_error *error)
{
    pl_memory memory;
    int index;
    if (!pl_parse_device(options->worker.device, &memory, &index, error))
        return false;
    if (memory == PL_DEVICE_MEMORY && !pl_device_for(memory)) {
        if (purpose != PL_TO_LIST)
            return pl_raise(
                error, PL_EXIT_MACHINE,
                "no usable GPU: this build has no CUDA; --device cpu runs the CPU solver");
        fputs("this build has no CUDA, so these are the cases of --device cpu\n", stderr);
        memory = PL_HOST_MEMORY;
    }
    if (options->solvers && !choose_named(solvers, options->solvers, chosen, error))
        return false;
    for (size_t i = 0; i < json_array_size(solvers); i++) {
        const json_t *solver = json_array_get(solvers, i);
        if (!options->solvers)
            chosen[i] = is_default(solver, memory, purpose);
        if (chosen[i] && is_on_device(solver) && memory == PL_HOST_MEMORY)
            return pl_raise(error, PL_EXIT_USAGE, "solver %s needs a GPU, but the device is cpu",
                            pl_json_get_text(solver, "name"));
    }
    return true;
}
