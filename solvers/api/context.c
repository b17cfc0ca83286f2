/* Contexts: choosing a solver, checking its table and settings, and keeping the last message. */
#include "solvers/api/context.h"

#include <inttypes.h>
#include <stdlib.h>

const pl_solver *pl_find_solver(const char *name)
{
    for (const pl_solver *const *solver = pl_solvers(); name && *solver; solver++)
        if (strcmp((*solver)->name, name) == 0)
            return *solver;
    return NULL;
}

static bool is_memory(pl_memory memory)
{
    return memory == PL_HOST_MEMORY || memory == PL_DEVICE_MEMORY;
}

static pl_status check_solver(pl_context *context, const pl_solver *solver)
{
    if (!solver)
        return pl_fail(context, PL_MISUSE, "no solver was given (pl_solvers lists this build's)");
    if (solver->version != PL_SOLVER_VERSION)
        return pl_fail(context, PL_UNSUPPORTED,
                       "the solver's table has version %d, and this library reads version %d: "
                       "rebuild the solver with this library's headers",
                       solver->version, PL_SOLVER_VERSION);
    if (!solver->name || !is_memory(solver->memory))
        return pl_fail(context, PL_MISUSE, "the solver's table lacks a name or a kind of memory");
    if (!pl_device_for(solver->memory))
        return pl_fail(context, PL_UNSUPPORTED, "solver '%s' needs a build with CUDA",
                       solver->name);
    return PL_OK;
}

static pl_status check_setting(pl_context *context, const char *setting)
{
    size_t length = strcspn(setting, "=");
    if (setting[length] != '=')
        return pl_fail(context, PL_MISUSE, "setting '%s' is not of the form key=value", setting);
    char known[PL_MESSAGE_SIZE] = "";
    for (const char *const *key = context->solver->setting_keys; key && *key; key++) {
        if (strlen(*key) == length && strncmp(*key, setting, length) == 0)
            return PL_OK;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", *key);
    }
    return pl_fail(context, PL_MISUSE, "solver '%s' has no setting '%.*s' (it has %s)",
                   context->solver->name, (int)length, setting, known[0] ? known : "none");
}

static pl_status check_options(pl_context *context, const pl_context_options *options)
{
    if (!is_memory(options->arrays))
        return pl_fail(context, PL_MISUSE, "%d is no kind of memory", (int)options->arrays);
    if (options->arrays == PL_DEVICE_MEMORY && context->solver->memory == PL_HOST_MEMORY)
        return pl_fail(context, PL_UNSUPPORTED, "solver '%s' cannot read device arrays",
                       context->solver->name);
    if (!options->allocator.allocate != !options->allocator.release)
        return pl_fail(context, PL_MISUSE, "an allocator needs both allocate and release");
    for (const char *const *setting = options->settings; setting && *setting; setting++)
        PL_API_TRY(check_setting(context, *setting));
    return PL_OK;
}

static pl_status open_context(pl_front *front, const pl_solver *solver,
                              const pl_context_options *options)
{
    pl_context *context = &front->context;
    PL_API_TRY(check_solver(context, solver));
    context->solver = solver;
    PL_API_TRY(check_options(context, options));

    front->device = pl_device_for(solver->memory);
    front->arrays = options->arrays;
    context->stream = options->stream;
    context->settings = options->settings;
    context->allocator =
        options->allocator.allocate ? options->allocator : front->device->allocator;

    front->needs_close = solver->close != NULL;
    pl_call_begin(context);
    PL_API_TRY(pl_call_end(context, solver->open ? solver->open(context) : PL_OK, NULL));
    front->usable = true;
    return PL_OK;
}

pl_status pl_context_create(const pl_solver *solver, const pl_context_options *options,
                            pl_context **context)
{
    static const pl_context_options defaults = {.arrays = PL_HOST_MEMORY};
    if (!context)
        return PL_MISUSE;
    pl_front *front = calloc(1, sizeof *front);
    *context = (pl_context *)front;
    return front ? open_context(front, solver, options ? options : &defaults) : PL_OUT_OF_MEMORY;
}

void pl_context_destroy(pl_context *context)
{
    if (context && pl_front_of(context)->needs_close)
        context->solver->close(context);
    free(context);
}

const char *pl_message(const pl_context *context)
{
    return context ? context->message : "there is no context: none was asked for, or had room";
}

static void describe(pl_context *context, pl_status status, const pl_outcome *outcome)
{
    const char *name = pl_status_name(status);
    bool iterative = status == PL_NOT_CONVERGED || status == PL_BREAKDOWN || status == PL_DIVERGED;
    if (outcome && status == PL_NOT_POSITIVE_DEFINITE && outcome->pivot > 0)
        pl_fail(context, status, "the matrix is %s, at pivot %" PRId64, name, outcome->pivot);
    else if (outcome && iterative)
        pl_fail(context, status, "%s after %" PRId64 " iterations, at a relative residual of %.3g",
                name, outcome->iterations, outcome->residual);
    else if (status == PL_RANK_DEFICIENT)
        pl_fail(context, status, "the matrix is %s: its columns are dependent", name);
    else if (status == PL_NOT_FINITE)
        pl_fail(context, status, "%s: the input or the result holds a NaN or an infinity", name);
    else
        pl_fail(context, status, "%s", name);
}

void pl_call_begin(pl_context *context)
{
    pl_front_of(context)->hidden_initial = context->message[0];
    context->message[0] = '\0';
}

pl_status pl_call_end(pl_context *context, pl_status status, const pl_outcome *outcome)
{
    if (context->message[0] != '\0')
        return status;
    if (status == PL_OK)
        context->message[0] = pl_front_of(context)->hidden_initial;
    else
        describe(context, status, outcome);
    return status;
}
