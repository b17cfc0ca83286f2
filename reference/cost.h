/* The reference's own losses, and the cost of a whole graph. */
#ifndef PL_REFERENCE_COST_H
#define PL_REFERENCE_COST_H

#include "common/graph.h"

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

#endif
