/* A nonlinear least-squares problem in host memory, always as doubles. */
#ifndef PL_COMMON_GRAPH_H
#define PL_COMMON_GRAPH_H

#include <plumbline/nonlinear.h>

typedef enum pl_group_id { PL_POSES, PL_POINTS, PL_LENSES, PL_GROUPS } pl_group_id;

typedef struct pl_graph_variables {
    int64_t count;
    double *values;
    bool *fixed; /* NULL if all are free */
} pl_graph_variables;

/* Laid out as pl_nonlinear says. Owns all its arrays. */
typedef struct pl_graph {
    pl_model model;
    pl_graph_variables group[PL_GROUPS];
    int32_t *lens_index, *lens_kind;
    int64_t factors;
    int32_t *first, *second;
    double *measurements, *information;
} pl_graph;

/* The numbers in one variable of a group. */
static inline int pl_variable_size(pl_model model, pl_group_id group)
{
    if (group == PL_POSES)
        return pl_sizes_of(model).pose;
    return group == PL_POINTS ? PL_POINT_SIZE : PL_LENS_SIZE;
}

static inline int64_t pl_group_numbers(const pl_graph *graph, pl_group_id group)
{
    return graph->group[group].count * pl_variable_size(graph->model, group);
}

static inline double *pl_variable(const pl_graph *graph, pl_group_id group, int64_t index)
{
    return graph->group[group].values + index * pl_variable_size(graph->model, group);
}

static inline bool pl_is_fixed(const pl_graph *graph, pl_group_id group, int64_t index)
{
    return graph->group[group].fixed && graph->group[group].fixed[index];
}

void pl_graph_fix(pl_graph *graph, pl_group_id group, int64_t index);

/* The graph as libplumbline takes it, in f64. */
pl_nonlinear pl_graph_view(const pl_graph *graph);

pl_graph pl_graph_copy(const pl_graph *graph);
void pl_graph_free(pl_graph *graph);

/* A graph with its own values, which shares everything else, and how to free just those. */
pl_graph pl_graph_fork(const pl_graph *graph);
void pl_graph_free_values(pl_graph *graph);

#endif
