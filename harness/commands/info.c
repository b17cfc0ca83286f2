/* plumbline info: describes a problem file, or the machine. */
#include "common/json.h"
#include "harness/commands/command.h"
#include "harness/commands/facts.h"
#include "harness/machine.h"
#include "problems/problem.h"
#include "reference/cost.h"

#include <math.h>
#include <stdio.h>

static const char usage[] = "usage: plumbline info [FILE] [options]\n\n"
                            "Describes a problem file or, with none, this machine.";

static json_t *describe_matrix(const pl_problem *problem)
{
    bool dense = problem->kind == PL_DENSE_MATRIX;
    int64_t rows = pl_problem_rows(problem), cols = pl_problem_cols(problem);
    int64_t stored = dense ? rows * cols : pl_sparse_entries(&problem->sparse);
    const double *values = dense ? problem->dense.values : problem->sparse.values;

    /* Extended precision also has the range for the squares of any doubles. */
    long double sum = 0, squares = 0;
    int64_t nonzeros = 0;
    for (int64_t k = 0; k < stored; k++) {
        nonzeros += values[k] != 0;
        sum += values[k];
        squares += (long double)values[k] * values[k];
    }

    json_t *facts =
        json_pack("{s:s, s:s}", "kind", "matrix", "storage", dense ? "dense" : "sparse");
    json_object_set_new(facts, "rows", json_integer(rows));
    json_object_set_new(facts, "cols", json_integer(cols));
    json_object_set_new(facts, "nonzeros", json_integer(nonzeros));
    json_object_set_new(facts, "stored", json_integer(stored));
    json_object_set_new(facts, "symmetric", json_boolean(pl_problem_is_symmetric(problem)));
    json_object_set_new(facts, "sum", pl_json_number((double)sum));
    json_object_set_new(facts, "frobenius", pl_json_number((double)sqrtl(squares)));
    json_object_set_new(facts, "right_hand_sides", json_integer(problem->rhs.cols));
    return facts;
}

static json_t *describe_graph(const pl_graph *graph)
{
    json_int_t poses = graph->group[PL_POSES].count, points = graph->group[PL_POINTS].count;
    json_int_t lenses = graph->group[PL_LENSES].count, factors = graph->factors;
    json_t *facts = NULL;
    if (graph->model == PL_BAL_SCENE)
        facts = json_pack("{sssIsIsI}", "kind", "scene", "cameras", poses, "points", points,
                          "observations", factors);
    else if (graph->model == PL_COLMAP_SCENE)
        facts = json_pack("{sssIsIsIsI}", "kind", "colmap", "cameras", lenses, "images", poses,
                          "points", points, "observations", factors);
    else
        facts = json_pack("{sssisIsI}", "kind", "graph", "dimension",
                          graph->model == PL_POSES_2D ? 2 : 3, "poses", poses, "edges", factors);
    json_object_set_new(facts, "cost",
                        pl_json_number(pl_reference_graph_cost(graph, (pl_loss){0})));
    return facts;
}

static json_t *describe_file(const char *path, pl_error *error)
{
    pl_problem *problem = pl_problem_read(path, error);
    if (!problem)
        return NULL;
    pl_problem_make_graph(problem);
    json_t *facts =
        problem->kind == PL_GRAPH ? describe_graph(&problem->graph) : describe_matrix(problem);
    pl_problem_destroy(problem);
    return facts;
}

int pl_info_command(int argc, char **argv)
{
    bool as_json = false;
    const char *device = NULL;
    const pl_option options[] = {
        {"json", PL_FLAG, &as_json, NULL, "print JSON"},
        {"device", PL_TEXT, &device, "cuda[:N]|cpu",
         "the device to describe (default: the GPU if there is one)"},
        {0},
    };
    const pl_option *const tables[] = {options, NULL};
    pl_operands files = pl_parse_options(argc, argv, usage, tables);

    pl_error error = {0};
    json_t *facts = NULL;
    if (files.count > 1)
        pl_raise(&error, PL_EXIT_USAGE, "info takes one file, not %d", files.count);
    else if (files.count == 1)
        facts = describe_file(files.items[0], &error);
    else
        facts = pl_describe_machine(device ? device : "cuda", &error);
    if (!facts && files.count == 0 && !device) {
        pl_error no_gpu = error;
        facts = pl_describe_machine("cpu", &error);
        json_object_set_new(facts, "no_gpu", pl_json_text(no_gpu.message));
    }
    if (!facts)
        return pl_complain(&error);

    pl_print_facts(stdout, facts, as_json);
    json_decref(facts);
    return PL_EXIT_OK;
}
