/* Solves a scene or a pose graph by Levenberg-Marquardt. */
#include "harness/solve/solve.h"

#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/output.h"
#include "harness/descent.h"
#include "problems/formats/write_graph.h"
#include "reference/cost.h"

#include <math.h>
#include <stdlib.h>

static bool choose_options(const pl_solve_request *request, pl_graph *graph,
                           pl_optimize_options *options, pl_error *error)
{
    *options = pl_optimize_defaults();
    if (request->tolerance >= 0)
        options->tolerance = request->tolerance;
    if (request->max_iterations >= 0)
        options->max_steps = request->max_iterations;
    if (request->rhs)
        return pl_raise(error, PL_EXIT_USAGE, "--rhs is for a matrix, and %s is none",
                        request->path);
    return (!request->loss || pl_parse_loss(request->loss, &options->loss, error)) &&
           (!request->fix || pl_apply_fixes(request->fix, graph, error));
}

static pl_status timed_optimize(const pl_solve_request *request, const pl_nonlinear *problem,
                                pl_optimize_options options, pl_summary *summary)
{
    pl_trace *trace = options.user = PL_NEW(pl_trace, 1);
    options.progress = pl_trace_note;
    pl_trace_start(trace);
    pl_status status = pl_optimize(request->context, problem, &options, summary);
    double seconds = pl_now() - trace->start;
    json_t *facts = request->facts;
    json_object_set_new(facts, "method", json_string("Levenberg-Marquardt"));
    json_object_set_new(facts, "milliseconds", pl_json_number(1e3 * seconds));
    json_object_set_new(facts, "steps", json_integer(summary->steps));
    json_object_set_new(facts, "linear_iterations", json_integer(summary->linear_iterations));
    if (request->as_json)
        json_object_set_new(facts, "trace", pl_trace_json(trace));
    free(trace);
    return status;
}

/* Works on copies in floats. A number that the solver leaves alone keeps all its digits. */
static pl_status optimize_in_floats(const pl_solve_request *request, pl_graph *graph,
                                    pl_optimize_options options, pl_summary *summary)
{
    pl_nonlinear problem = pl_graph_view(graph);
    pl_variables *groups[PL_GROUPS] = {&problem.poses, &problem.points, &problem.lenses};
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    void *measurements =
        pl_solve_narrow(request, graph->measurements, graph->factors * sizes.measurement);
    void *information =
        pl_solve_narrow(request, graph->information, graph->factors * sizes.information);
    problem.precision = PL_F32;
    problem.measurements = measurements;
    problem.information = sizes.information ? information : NULL;
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        groups[g]->values =
            pl_solve_narrow(request, graph->group[g].values, pl_group_numbers(graph, g));

    pl_status status = timed_optimize(request, &problem, options, summary);
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        float *result = groups[g]->values;
        for (int64_t i = 0; status != PL_NOT_FINITE && i < pl_group_numbers(graph, g); i++)
            if (result[i] != (float)graph->group[g].values[i])
                graph->group[g].values[i] = result[i];
        free(result);
    }
    free(measurements);
    free(information);
    return status;
}

/* The cost must be what the solver says, and no more than at the start. The rounding of floats
 * excuses no rise: far from the origin it can make a result much worse than its input. */
static bool verify_cost(const pl_solve_request *request, const pl_graph *graph, double initial,
                        double reported, double cost, pl_error *error)
{
    double limit = (1 + PL_COST_MARGIN) * fmin(reported, initial) +
                   pl_reference_cost_rounding(graph, initial, request->precision);
    if (!pl_solve_verify(request, "final_cost", cost, limit, error))
        return false;
    if (request->precision == PL_F64)
        return true;
    limit = (1 + PL_COST_MARGIN) * initial + pl_reference_cost_rounding(graph, initial, PL_F64);
    cost = fmax(cost, reported); /* an input that was left alone still has the digits of doubles */
    return pl_solve_verify(request, "final_cost", cost, limit, error) ||
           pl_raise(error, PL_EXIT_FAILED,
                    "%s: rounding to floats raises the cost from %g to %g; use --precision f64",
                    request->path, initial, cost);
}

static bool write_result(const pl_problem *problem, const char *path, pl_error *error)
{
    const pl_graph *graph = &problem->graph;
    double *errors = graph->model == PL_COLMAP_SCENE ? pl_reference_point_errors(graph) : NULL;
    bool ok = pl_write_graph(problem, errors, path, error);
    free(errors);
    return ok;
}

/* A result may replace its input, but not the archive around that, which may hold more. */
static bool may_write(const pl_solve_request *request, const pl_problem *problem, pl_error *error)
{
    return (!problem->from_archive || pl_output_spares(request->out, request->path, error)) &&
           pl_graph_writable(problem, request->out, error);
}

bool pl_solve_graph(const pl_solve_request *request, pl_problem *problem, pl_error *error)
{
    pl_graph *graph = &problem->graph;
    pl_optimize_options options;
    if (!choose_options(request, graph, &options, error) ||
        (request->out && !may_write(request, problem, error)))
        return false;

    /* The solver goes first, so that its time is that of a fresh process. */
    pl_graph start = pl_graph_fork(graph);
    pl_nonlinear view = pl_graph_view(graph);
    pl_summary summary;
    pl_status status = request->precision == PL_F64
                           ? timed_optimize(request, &view, options, &summary)
                           : optimize_in_floats(request, graph, options, &summary);
    double initial_cost = pl_reference_graph_cost(&start, options.loss);
    double cost = pl_reference_graph_cost(graph, options.loss);
    pl_graph_free_values(&start);
    json_object_set_new(request->facts, "initial_cost", pl_json_number(initial_cost));
    json_object_set_new(request->facts, "final_cost", pl_json_number(cost));

    return pl_solve_conclude(request, status, error) &&
           verify_cost(request, graph, initial_cost, summary.cost, cost, error) &&
           (!request->out || write_result(problem, request->out, error));
}
