/* The block Jacobian of a nonlinear problem at its current values. */
#include "reference/linearize.h"

#include "common/memory.h"
#include "reference/factor.h"
#include "reference/scene.h"

#include <stdlib.h>
#include <string.h>

static void make_pattern(const pl_graph *graph, pl_jacobian *jacobian)
{
    static const pl_group_id order[] = {PL_POSES, PL_LENSES, PL_POINTS};
    int64_t first[PL_GROUPS], variables = 0;
    for (int g = 0; g < PL_GROUPS; g++) {
        first[order[g]] = variables;
        variables += graph->group[order[g]].count;
    }
    int32_t *size = PL_NEW(int32_t, variables), *fixed = PL_NEW(int32_t, variables);
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        for (int64_t i = 0; i < graph->group[g].count; i++) {
            size[first[g] + i] = pl_reference_step_size(graph->model, g);
            fixed[first[g] + i] = pl_is_fixed(graph, g, i);
        }
    }
    int32_t *rows = PL_NEW(int32_t, graph->factors), *start = PL_NEW(int32_t, graph->factors + 1);
    int32_t *variable = pl_zeroed(graph->factors, PL_MAX_FACTOR_VARIABLES * sizeof *variable);
    for (int64_t f = 0; f < graph->factors; f++) {
        pl_variable_name names[PL_MAX_FACTOR_VARIABLES];
        int count = pl_reference_factor_variables(graph, f, names);
        for (int n = 0; n < count; n++)
            variable[start[f] + n] = (int32_t)(first[names[n].group] + names[n].index);
        rows[f] = pl_sizes_of(graph->model).residual;
        start[f + 1] = start[f] + count;
    }
    jacobian->kept = first[PL_POINTS];
    jacobian->pattern =
        (pl_jacobian_pattern){PL_F64, variables, graph->factors, start[graph->factors], size,
                              rows,   start,     variable,       .fixed = fixed};
}

static void fill_scene(const pl_graph *graph, pl_jacobian *jacobian)
{
    pl_scene scene = pl_reference_scene_of(graph);
    pl_posed_camera *cameras = pl_reference_pose_cameras(&scene);
#pragma omp parallel for if (graph->factors > PL_PARALLEL_FACTORS)
    for (int64_t f = 0; f < graph->factors; f++) {
        pl_linear_view view;
        pl_reference_linearize_view(&cameras[graph->first[f]],
                                    pl_variable(graph, PL_POINTS, graph->second[f]),
                                    scene.pixels + f * PL_PIXEL_SIZE, &view);
        double *blocks = jacobian->blocks + f * PL_PIXEL_SIZE * (PL_CAMERA_SIZE + PL_POINT_SIZE);
        memcpy(blocks, view.by_camera, sizeof view.by_camera);
        memcpy(blocks + PL_PIXEL_SIZE * PL_CAMERA_SIZE, view.by_point, sizeof view.by_point);
        memcpy(jacobian->residuals + f * PL_PIXEL_SIZE, view.residual, sizeof view.residual);
    }
    free(cameras);
}

/* All factors of a model have the same sizes. */
static void fill_factor(const pl_graph *graph, int64_t f, pl_jacobian *jacobian)
{
    const pl_jacobian_pattern *pattern = &jacobian->pattern;
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    int rows = sizes.residual, column = 0;
    double columns[PL_MAX_FACTOR_COLUMNS][PL_MAX_RESIDUAL];
    pl_reference_factor_linear(graph, f, jacobian->residuals + f * rows, columns);
    double *entry = jacobian->blocks + f * (pattern->entries / pattern->factors);
    for (int64_t b = pattern->factor_start[f]; b < pattern->factor_start[f + 1]; b++) {
        int width = pattern->variable_size[pattern->variable[b]];
        for (int k = 0; k < rows * width; k++)
            *entry++ = columns[column + k % width][k / width];
        column += width;
    }
    if (!jacobian->information)
        return;
    const double *packed = graph->information + f * sizes.information;
    double *omega = jacobian->information + f * rows * rows;
    for (int i = 0; i < rows; i++)
        for (int j = i; j < rows; j++)
            omega[i * rows + j] = omega[j * rows + i] = *packed++;
}

pl_jacobian pl_reference_jacobian(const pl_graph *graph)
{
    pl_jacobian jacobian = {0};
    make_pattern(graph, &jacobian);
    pl_jacobian_allocate(&jacobian, pl_sizes_of(graph->model).information > 0, false);
    if (graph->model == PL_BAL_SCENE) {
        fill_scene(graph, &jacobian);
        return jacobian;
    }
#pragma omp parallel for if (graph->factors > PL_PARALLEL_FACTORS)
    for (int64_t f = 0; f < graph->factors; f++)
        fill_factor(graph, f, &jacobian);
    return jacobian;
}
