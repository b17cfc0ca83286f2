/* Copying, rounding and freeing problems. */
#include "problems/problem.h"

#include "common/memory.h"

#include <stdlib.h>

enum { PARALLEL_ENTRIES = 1 << 18 };

/* One of a problem's arrays of numbers. */
typedef struct real_array {
    double **values;
    int64_t count;
} real_array;

typedef struct input_arrays {
    real_array items[6];
} input_arrays;

static input_arrays inputs_of(pl_problem *problem)
{
    pl_scene *scene = &problem->scene;
    return (input_arrays){{
        {&problem->dense.values, problem->dense.rows * problem->dense.cols},
        {&problem->sparse.values, pl_sparse_entries(&problem->sparse)},
        {&problem->rhs.values, problem->rhs.rows * problem->rhs.cols},
        {&scene->cameras, scene->camera_count * PL_CAMERA_SIZE},
        {&scene->points, scene->point_count * PL_POINT_SIZE},
        {&scene->pixels, scene->observation_count * PL_PIXEL_SIZE},
    }};
}

static void detach_reals(double **values, int64_t count)
{
    if (*values)
        *values = pl_duplicate(*values, count, sizeof **values);
}

static void detach_indices(int32_t **indices, int64_t count)
{
    if (*indices)
        *indices = pl_duplicate(*indices, count, sizeof **indices);
}

pl_problem *pl_problem_copy(const pl_problem *problem)
{
    pl_problem *copy = pl_duplicate(problem, 1, sizeof *problem);
    input_arrays inputs = inputs_of(copy);
    for (int64_t i = 0; i < PL_COUNT(inputs.items); i++)
        detach_reals(inputs.items[i].values, inputs.items[i].count);
    pl_dense *solution = &copy->truth.solution;
    detach_reals(&solution->values, solution->rows * solution->cols);
    detach_indices(&copy->sparse.row_start, copy->sparse.block_rows + 1);
    detach_indices(&copy->sparse.column, copy->sparse.blocks);
    detach_indices(&copy->scene.camera_index, copy->scene.observation_count);
    detach_indices(&copy->scene.point_index, copy->scene.observation_count);
    copy->document_count = 0;
    copy->jacobian = (pl_jacobian){0};
    copy->graph = pl_graph_copy(&problem->graph);
    return copy;
}

static void round_in_parallel(pl_precision precision, double *values, int64_t count)
{
    if (!values)
        return;
#pragma omp parallel for if (count > PARALLEL_ENTRIES)
    for (int64_t first = 0; first < count; first += PARALLEL_ENTRIES)
        pl_round_reals(precision, values + first,
                       count - first < PARALLEL_ENTRIES ? count - first : PARALLEL_ENTRIES);
}

void pl_problem_round(pl_problem *problem, pl_precision precision)
{
    if (precision == PL_F64)
        return;
    input_arrays inputs = inputs_of(problem);
    for (int64_t i = 0; i < PL_COUNT(inputs.items); i++)
        round_in_parallel(precision, *inputs.items[i].values, inputs.items[i].count);
    pl_graph *graph = &problem->graph;
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        pl_round_reals(precision, graph->group[g].values, pl_group_numbers(graph, g));
    pl_round_reals(precision, graph->measurements,
                   graph->factors * pl_sizes_of(graph->model).measurement);
    pl_round_reals(precision, graph->information,
                   graph->factors * pl_sizes_of(graph->model).information);
}

void pl_problem_make_graph(pl_problem *problem)
{
    if (problem->kind != PL_SCENE)
        return;
    const pl_scene *scene = &problem->scene;
    problem->graph = (pl_graph){
        .model = PL_BAL_SCENE,
        .group = {{scene->camera_count, scene->cameras, NULL},
                  {scene->point_count, scene->points, NULL}},
        .factors = scene->observation_count,
        .first = scene->camera_index,
        .second = scene->point_index,
        .measurements = scene->pixels,
    };
    problem->kind = PL_GRAPH;
    problem->scene = (pl_scene){0};
}

void pl_problem_destroy(pl_problem *problem)
{
    if (!problem)
        return;
    input_arrays inputs = inputs_of(problem);
    for (int64_t i = 0; i < PL_COUNT(inputs.items); i++)
        free(*inputs.items[i].values);
    free(problem->truth.solution.values);
    free(problem->sparse.row_start);
    free(problem->sparse.column);
    free(problem->scene.camera_index);
    free(problem->scene.point_index);
    pl_graph_free(&problem->graph);
    pl_jacobian_free(&problem->jacobian);
    for (int i = 0; i < problem->document_count; i++) {
        free(problem->documents[i].name);
        free(problem->documents[i].bytes);
        free(problem->documents[i].slots);
    }
    free(problem);
}
