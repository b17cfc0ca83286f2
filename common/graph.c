/* A nonlinear least-squares problem in host memory, always as doubles. */
#include "common/graph.h"

#include "common/memory.h"

#include <stdlib.h>

void pl_graph_fix(pl_graph *graph, pl_group_id group, int64_t index)
{
    pl_graph_variables *variables = &graph->group[group];
    if (!variables->fixed)
        variables->fixed = PL_NEW(bool, variables->count);
    variables->fixed[index] = true;
}

static pl_variables view_of(const pl_graph_variables *variables)
{
    return (pl_variables){variables->count, variables->values, variables->fixed};
}

pl_nonlinear pl_graph_view(const pl_graph *graph)
{
    return (pl_nonlinear){
        .model = graph->model,
        .precision = PL_F64,
        .poses = view_of(&graph->group[PL_POSES]),
        .points = view_of(&graph->group[PL_POINTS]),
        .lenses = view_of(&graph->group[PL_LENSES]),
        .lens_index = graph->lens_index,
        .lens_kind = graph->lens_kind,
        .factors = graph->factors,
        .first = graph->first,
        .second = graph->second,
        .measurements = graph->measurements,
        .information = graph->information,
    };
}

static void *copy_of(const void *array, int64_t count, size_t size)
{
    return array ? pl_duplicate(array, count, size) : NULL;
}

pl_graph pl_graph_fork(const pl_graph *graph)
{
    pl_graph fork = *graph;
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        fork.group[g].values =
            copy_of(graph->group[g].values, pl_group_numbers(graph, g), sizeof(double));
    return fork;
}

pl_graph pl_graph_copy(const pl_graph *graph)
{
    pl_graph copy = pl_graph_fork(graph);
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        copy.group[g].fixed = copy_of(graph->group[g].fixed, graph->group[g].count, sizeof(bool));
    copy.lens_index = copy_of(graph->lens_index, graph->group[PL_POSES].count, sizeof(int32_t));
    copy.lens_kind = copy_of(graph->lens_kind, graph->group[PL_LENSES].count, sizeof(int32_t));
    copy.first = copy_of(graph->first, graph->factors, sizeof(int32_t));
    copy.second = copy_of(graph->second, graph->factors, sizeof(int32_t));
    copy.measurements =
        copy_of(graph->measurements, graph->factors * sizes.measurement, sizeof(double));
    copy.information =
        copy_of(graph->information, graph->factors * sizes.information, sizeof(double));
    return copy;
}

void pl_graph_free_values(pl_graph *graph)
{
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        free(graph->group[g].values);
        graph->group[g].values = NULL;
    }
}

void pl_graph_free(pl_graph *graph)
{
    pl_graph_free_values(graph);
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        free(graph->group[g].fixed);
    free(graph->lens_index);
    free(graph->lens_kind);
    free(graph->first);
    free(graph->second);
    free(graph->measurements);
    free(graph->information);
    *graph = (pl_graph){0};
}
