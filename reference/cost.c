/* The reference's own losses, and the cost of a whole graph. */
#include "reference/cost.h"

#include "common/memory.h"
#include "reference/factor.h"
#include "reference/numbers.h"
#include "reference/scene.h"

#include <stdlib.h>

double pl_reference_loss_weight(pl_loss loss, double square)
{
    if (loss.kind == PL_LOSS_SQUARED)
        return 1;
    double ratio = fabs(square) / (loss.scale * loss.scale);
    return loss.kind == PL_LOSS_HUBER ? fmin(1, 1 / sqrt(ratio)) : 1 / (1 + ratio);
}

static double loss_value(pl_loss loss, double square)
{
    if (loss.kind == PL_LOSS_SQUARED)
        return square;
    double unit = loss.scale * loss.scale, ratio = square / unit;
    if (loss.kind == PL_LOSS_CAUCHY)
        return unit * log1p(ratio);
    return unit * (ratio <= 1 ? ratio : 2 * sqrt(ratio) - 1);
}

/* The squared error of a factor whose residuals are as large as the numbers that they come from. */
static double squared_size(const pl_graph *graph, int64_t k)
{
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    double size = (double)pl_norm(graph->measurements + sizes.measurement * k, sizes.measurement);
    if (!sizes.information)
        return size * size;
    int positions = graph->model == PL_POSES_2D ? 2 : 3;
    size += (double)pl_norm(pl_variable(graph, PL_POSES, graph->second[k]), positions);
    const double *diagonal = graph->information + sizes.information * k;
    double sum = 0;
    for (int i = 0; i < sizes.residual; diagonal += sizes.residual - i++)
        sum += *diagonal * (i < positions ? size * size : 1);
    return sum;
}

double pl_reference_cost_rounding(const pl_graph *graph, double initial_cost,
                                  pl_precision precision)
{
    const double u = pl_roundoff(precision), roundings = 8;
    double sum = 0;
    for (int64_t k = 0; k < graph->factors; k++)
        sum += squared_size(graph, k);
    return u * initial_cost + roundings * roundings * u * u * sum / 2;
}

double *pl_reference_point_errors(const pl_graph *graph)
{
    double *means = PL_NEW(double, graph->group[PL_POINTS].count);
    int32_t *seen = PL_NEW(int32_t, graph->group[PL_POINTS].count);
    for (int64_t k = 0; k < graph->factors; k++) {
        int32_t point = graph->second[k];
        means[point] += (sqrt(pl_reference_squared_error(graph, k)) - means[point]) / ++seen[point];
    }
    free(seen);
    return means;
}

static double squared_view_error(const pl_graph *graph, const pl_posed_camera *cameras, int64_t k)
{
    double r[PL_PIXEL_SIZE];
    pl_reference_view_residual(&cameras[graph->first[k]],
                               pl_variable(graph, PL_POINTS, graph->second[k]),
                               graph->measurements + PL_PIXEL_SIZE * k, r);
    return r[0] * r[0] + r[1] * r[1];
}

double pl_reference_graph_cost(const pl_graph *graph, pl_loss loss)
{
    pl_scene scene = pl_reference_scene_of(graph);
    pl_posed_camera *cameras =
        graph->model == PL_BAL_SCENE ? pl_reference_pose_cameras(&scene) : NULL;
    pl_extended sum = 0;
#pragma omp parallel for reduction(+ : sum) if (graph->factors > PL_PARALLEL_FACTORS)
    for (int64_t k = 0; k < graph->factors; k++)
        sum += loss_value(loss, cameras ? squared_view_error(graph, cameras, k)
                                        : pl_reference_squared_error(graph, k));
    free(cameras);
    return (double)(sum / 2);
}
