/* The steps of Levenberg-Marquardt that know the models: COLMAP scenes and pose graphs. */
#ifndef PL_BLOCKS_MODEL_STEPS_H
#define PL_BLOCKS_MODEL_STEPS_H

#include "solvers/blocks/engine_steps.h"
#include "solvers/shared/lenses.h"
#include "solvers/shared/loss.h"
#include "solvers/shared/small_blocks.h"

/* Points come last, since they are eliminated. */
enum { PL_POSE_KIND, PL_LENS_KIND, PL_POINT_KIND, PL_VARIABLE_KINDS };

/* The variables of one kind, and where they start among all variables, values and unknowns. */
typedef struct pl_variable_range {
    int64_t count, first, first_value, first_unknown;
    int values, unknowns; /* of each */
    const bool *fixed;
} pl_variable_range;

/* A problem in the machine's memory, in doubles. */
typedef struct pl_factor_graph {
    pl_model model;
    pl_model_sizes sizes;
    pl_loss loss;
    pl_variable_range kinds[PL_VARIABLE_KINDS];
    int64_t variables, factors;
    int blocks, entries; /* of each factor's Jacobian */
    const int32_t *first, *second, *lens_index, *lens_kind;
    const double *measurements;
    double *information; /* whole matrices */

    double *jacobian, *residuals, *weights;
    double *costs, *gains; /* of each factor, and of each variable */
} pl_factor_graph;

PL_SHARED const pl_variable_range *pl_range_of(const pl_factor_graph *graph, int64_t variable)
{
    int kind = (variable >= graph->kinds[PL_LENS_KIND].first) +
               (variable >= graph->kinds[PL_POINT_KIND].first);
    return &graph->kinds[kind];
}

PL_SHARED const double *pl_value_of(const pl_factor_graph *graph, const double *values, int kind,
                                    int64_t index)
{
    return values + graph->kinds[kind].first_value + index * graph->kinds[kind].values;
}

/* The arrays of a pl_jacobian_pattern, and the information as the caller gave it. */
typedef struct pl_graph_layout {
    pl_factor_graph graph;
    int32_t *variable_size, *fixed, *factor_size, *factor_start, *variable;
    const double *triangles;
    uint32_t *indefinite; /* the first factor whose information is */
} pl_graph_layout;

PL_SHARED void pl_step_lay_out_variables(const pl_graph_layout *job, int64_t variable)
{
    const pl_variable_range *range = pl_range_of(&job->graph, variable);
    job->variable_size[variable] = range->unknowns;
    job->fixed[variable] = range->fixed && range->fixed[variable - range->first];
}

/* Allows for numbers that were rounded to a few digits. NaN is left for the cost to find. */
PL_SHARED bool pl_is_indefinite(int size, const double *matrix)
{
    const double slack = 1e-3;
    double block[PL_PACKED_SIZE(PL_POSE_STEP)];
    for (int i = 0; i < size; i++) {
        bool is_zero = true;
        for (int j = 0; j < size; j++)
            is_zero &= matrix[i * size + j] == 0;
        for (int j = 0; j < i; j++)
            block[pl_packed(i, j)] = matrix[i * size + j];
        block[pl_packed(i, i)] = is_zero ? 1 : (1 + slack) * matrix[i * size + i];
    }
    return pl_block_invert_factor(size, block) == PL_NOT_POSITIVE_DEFINITE;
}

/* Runs for one index past the factors. */
PL_SHARED void pl_step_lay_out_factors(const pl_graph_layout *job, int64_t k)
{
    const pl_factor_graph *graph = &job->graph;
    job->factor_start[k] = (int32_t)(k * graph->blocks);
    if (k == graph->factors)
        return;
    int rows = job->factor_size[k] = graph->sizes.residual;
    int32_t *variable = job->variable + k * graph->blocks;
    variable[0] = graph->first[k];
    if (graph->model == PL_COLMAP_SCENE) {
        variable[1] = (int32_t)(graph->kinds[PL_LENS_KIND].first + graph->lens_index[variable[0]]);
        variable[2] = (int32_t)(graph->kinds[PL_POINT_KIND].first + graph->second[k]);
        return;
    }
    variable[1] = graph->second[k];
    const double *entry = job->triangles + k * graph->sizes.information;
    double *matrix = graph->information + k * rows * rows;
    for (int i = 0; i < rows; i++)
        for (int j = i; j < rows; j++)
            matrix[i * rows + j] = matrix[j * rows + i] = *entry++;
    if (pl_is_indefinite(rows, matrix))
        pl_keep_least(job->indefinite, (uint32_t)k);
}

typedef struct pl_graph_evaluation {
    pl_factor_graph graph;
    const double *values;
    bool linearize; /* else only the costs are set */
} pl_graph_evaluation;

PL_SHARED double pl_weighted_square(int rows, const double *matrix, const double *r)
{
    double square = 0;
    PL_UNROLL
    for (int i = 0; i < rows; i++) {
        PL_UNROLL
        for (int j = 0; j < rows; j++)
            square += r[i] * matrix[i * rows + j] * r[j];
    }
    return square;
}

/* Sets a factor's residuals, and its blocks unless they are NULL. Returns its squared error. */
PL_SHARED double pl_evaluate_factor(const pl_factor_graph *graph, const double *values, int64_t k,
                                    double *r, double *blocks)
{
    const double *pose = pl_value_of(graph, values, PL_POSE_KIND, graph->first[k]);
    const double *measured = graph->measurements + k * graph->sizes.measurement;
    if (graph->model == PL_COLMAP_SCENE) {
        int32_t lens = graph->lens_index[graph->first[k]];
        pl_lens_observation(
            pose, graph->lens_kind[lens], pl_value_of(graph, values, PL_LENS_KIND, lens),
            pl_value_of(graph, values, PL_POINT_KIND, graph->second[k]), measured, r, blocks);
        return r[0] * r[0] + r[1] * r[1];
    }
    const double *other = pl_value_of(graph, values, PL_POSE_KIND, graph->second[k]);
    double *by_other = blocks ? blocks + graph->entries / 2 : NULL;
    if (graph->model == PL_POSES_2D) {
        pl_edge_2d(pose, other, measured, r, blocks, by_other);
        return pl_weighted_square(3, graph->information + k * 3 * 3, r);
    }
    pl_edge_3d(pose, other, measured, r, blocks, by_other);
    return pl_weighted_square(6, graph->information + k * 6 * 6, r);
}

PL_SHARED void pl_step_evaluate_factors(const pl_graph_evaluation *job, int64_t k)
{
    const pl_factor_graph *graph = &job->graph;
    double r[PL_POSE_STEP] = {0};
    double *blocks = job->linearize ? graph->jacobian + k * graph->entries : NULL;
    double square = pl_evaluate_factor(graph, job->values, k, r, blocks);
    graph->costs[k] = pl_loss_value(graph->loss, square) / 2;
    if (!job->linearize)
        return;
    graph->weights[k] = pl_loss_weight(graph->loss, square);
    for (int i = 0; i < graph->sizes.residual; i++)
        graph->residuals[k * graph->sizes.residual + i] = r[i];
}

typedef struct pl_graph_move {
    pl_factor_graph graph;
    const double *from, *step, *gradient, *diagonal;
    pl_damping damping;
    double *to;
} pl_graph_move;

/* A variable with no step keeps its bits, even a quaternion that is not of unit length. */
PL_SHARED void pl_step_move_variables(const pl_graph_move *job, int64_t variable)
{
    const pl_factor_graph *graph = &job->graph;
    const pl_variable_range *range = pl_range_of(graph, variable);
    int64_t index = variable - range->first;
    int64_t unknown = range->first_unknown + index * range->unknowns;
    const double *step = job->step + unknown;
    const double *from = job->from + range->first_value + index * range->values;
    double *to = job->to + range->first_value + index * range->values;
    double gain = 0;
    bool moves = false;
    for (int i = 0; i < range->unknowns; i++) {
        double damping = pl_damping_term(job->damping, job->diagonal[unknown + i]);
        gain += step[i] * (damping * step[i] - job->gradient[unknown + i]) / 2;
        moves |= step[i] != 0;
    }
    graph->gains[variable] = gain;
    for (int i = 0; i < range->values; i++)
        to[i] = range->values == range->unknowns && moves ? from[i] + step[i] : from[i];
    if (moves && range == &graph->kinds[PL_LENS_KIND])
        pl_move_lens(graph->lens_kind[index], step, to);
    else if (moves && range->values != range->unknowns)
        pl_move_pose(from, step, to);
    else if (moves && graph->model == PL_POSES_2D)
        to[2] = remainder(to[2], 2 * M_PI);
}

#endif
