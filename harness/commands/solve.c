/* plumbline solve: the solution of a user's own problem, checked. */
#include "harness/solve/solve.h"

#include "common/output.h"
#include "harness/commands/command.h"
#include "harness/commands/facts.h"
#include "harness/machine.h"
#include "problems/suite.h"
#include "reference/reference.h"

#include <stdlib.h>

static const char usage[] = "usage: plumbline solve FILE [options]\n\n"
                            "Solves a matrix problem, a BAL scene, a COLMAP model or a g2o pose "
                            "graph, and checks the answer.";

typedef struct choices {
    const char *device, *solver, *precision;
    pl_texts settings;
} choices;

static const pl_solver *find_solver(const char *name)
{
    return strcmp(name, pl_reference_solver.name) == 0 ? &pl_reference_solver
                                                       : pl_find_solver(name);
}

/* A solver on the host needs no --device. */
static bool open_solver(const choices *chosen, pl_context **context, pl_error *error)
{
    const pl_solver *solver = chosen->solver ? find_solver(chosen->solver) : NULL;
    const char *device = chosen->device;
    if (!device && solver && solver->memory == PL_HOST_MEMORY)
        device = "cpu";
    if (chosen->solver && !solver)
        return pl_raise(error, PL_EXIT_USAGE, "--solver: this build has no solver named '%s'",
                        chosen->solver);
    pl_memory memory;
    pl_device_info info;
    if (!pl_select_device(device, &memory, &info, error))
        return false;
    if (!solver)
        solver = pl_find_solver(memory == PL_HOST_MEMORY ? "cpu" : "tuned");
    if (solver->memory == PL_DEVICE_MEMORY && memory == PL_HOST_MEMORY)
        return pl_raise(error, PL_EXIT_USAGE, "solver '%s' needs a GPU, not --device cpu",
                        solver->name);
    pl_context_options options = {.settings = chosen->settings.items};
    pl_status status = pl_context_create(solver, &options, context);
    return status == PL_OK || pl_raise(error, status == PL_MISUSE ? PL_EXIT_USAGE : PL_EXIT_MACHINE,
                                       "%s", pl_message(*context));
}

static bool result_takes_stdout(const pl_solve_request *request, const pl_problem *problem)
{
    return request->out ? pl_output_is_stdout(request->out)
                        : problem->kind != PL_GRAPH && !request->as_json;
}

static bool run(pl_solve_request *request, const choices *chosen, pl_error *error)
{
    if (chosen->precision && !pl_precision_parse(chosen->precision, &request->precision, error))
        return false;
    pl_problem *problem = pl_problem_read(request->path, error);
    bool ok = problem && open_solver(chosen, &request->context, error);
    if (ok) {
        json_object_set_new(request->facts, "status", json_string(pl_status_name(PL_UNSUPPORTED)));
        json_object_set_new(request->facts, "solver", json_string(request->context->solver->name));
        pl_problem_make_graph(problem);
        ok =
            (problem->kind == PL_GRAPH ? pl_solve_graph : pl_solve_matrix)(request, problem, error);
    }
    if (problem && (ok || error->code == PL_EXIT_FAILED))
        pl_print_facts(result_takes_stdout(request, problem) ? stderr : stdout, request->facts,
                       request->as_json);
    pl_problem_destroy(problem);
    pl_context_destroy(request->context);
    return ok;
}

int pl_solve_command(int argc, char **argv)
{
    pl_solve_request request = {.tolerance = -1, .max_iterations = -1};
    choices chosen = {0};
    const pl_option options[] = {
        {"rhs", PL_TEXT, &request.rhs, "FILE",
         "the right-hand sides (default: the problem's own, else ones)"},
        {"out", PL_TEXT, &request.out, "FILE",
         "where the result goes; a folder for a COLMAP model"},
        {"device", PL_TEXT, &chosen.device, "cuda[:N]|cpu", "where to solve (default: cuda)"},
        {"solver", PL_TEXT, &chosen.solver, "NAME",
         "tuned, vendor, cpu or reference (default: the device's fastest)"},
        {"precision", PL_TEXT, &chosen.precision, "f64|f32", "the accuracy wanted (default: f64)"},
        {"loss", PL_TEXT, &request.loss, "LOSS[:SCALE]",
         "none, huber or cauchy (default scale: 1)"},
        {"fix", PL_TEXT, &request.fix, "WHAT[:I[-J]],...",
         "cameras, poses, points or intrinsics to hold"},
        {"tolerance", PL_NUMBER, &request.tolerance, "T",
         "on a step's relative gain, or on PCG's residual"},
        {"max-iterations", PL_INTEGER, &request.max_iterations, "N",
         "the most steps, or PCG iterations"},
        {"set", PL_TEXTS, &chosen.settings, "KEY=VALUE", "an option of the solver's own"},
        {"json", PL_FLAG, &request.as_json, NULL, "print JSON"},
        {0},
    };
    const pl_option *const tables[] = {options, NULL};
    pl_operands files = pl_parse_options(argc, argv, usage, tables);

    pl_error error = {0};
    request.path = files.count == 1 ? files.items[0] : NULL;
    request.facts = json_object();
    bool ok = request.path
                  ? run(&request, &chosen, &error)
                  : pl_raise(&error, PL_EXIT_USAGE, "solve takes one file, not %d", files.count);
    json_decref(request.facts);
    free((void *)chosen.settings.items);
    return ok ? PL_EXIT_OK : pl_complain(&error);
}
