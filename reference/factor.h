/* The reference's own COLMAP cameras, poses and losses, differentiated by complex steps. */
#ifndef PL_REFERENCE_FACTOR_H
#define PL_REFERENCE_FACTOR_H

#include "common/data.h"
#include "common/graph.h"

enum { PL_MAX_RESIDUAL = 6, PL_MAX_FACTOR_VARIABLES = 3, PL_MAX_FACTOR_COLUMNS = 17 };

/* Loops over fewer factors than this are quicker on one thread. */
enum { PL_PARALLEL_FACTORS = 512 };

typedef struct pl_variable_name {
    pl_group_id group;
    int64_t index;
} pl_variable_name;

/* How many numbers of a step belong to one variable. A rotation takes three. */
int pl_reference_step_size(pl_model model, pl_group_id group);

/* Returns how many variables the factor joins. */
int pl_reference_factor_variables(const pl_graph *graph, int64_t factor,
                                  pl_variable_name names[PL_MAX_FACTOR_VARIABLES]);

/* A factor's share of J'WJ and J'Wr, with the loss's weight in W. Its columns are those of its
 * variables in turn, and zero for one that is fixed. Not for BAL scenes. */
typedef struct pl_factor_normal {
    double hessian[PL_MAX_FACTOR_COLUMNS][PL_MAX_FACTOR_COLUMNS];
    double gradient[PL_MAX_FACTOR_COLUMNS];
} pl_factor_normal;

void pl_reference_factor_normal(const pl_graph *graph, int64_t factor, pl_loss loss,
                                pl_factor_normal *normal);

/* The same factor's r, and the columns of its J. */
void pl_reference_factor_linear(const pl_graph *graph, int64_t factor, double *r,
                                double columns[][PL_MAX_RESIDUAL]);

/* Moves one variable by its part of a step. */
void pl_reference_move(pl_model model, pl_group_id group, const double *step, double *value);

/* The derivative of the loss at a squared error. */
double pl_reference_loss_weight(pl_loss loss, double square);

/* Half the sum of the losses, for any model. */
double pl_reference_graph_cost(const pl_graph *graph, pl_loss loss);

/* What the precision alone may add to a final cost: u times the initial cost, and the cost of
 * residuals that are nothing but the rounding of the numbers that they are made from. */
double pl_reference_cost_rounding(const pl_graph *graph, double initial_cost,
                                  pl_precision precision);

/* The mean length of each point's residuals in a COLMAP scene, as a new array; 0 if it has none. */
double *pl_reference_point_errors(const pl_graph *graph);

/* A BAL scene's graph as a scene, with the same arrays. */
pl_scene pl_reference_scene_of(const pl_graph *graph);

#endif
