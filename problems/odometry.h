/* Starting values for a pose graph, from its edges alone. */
#ifndef PL_PROBLEMS_ODOMETRY_H
#define PL_PROBLEMS_ODOMETRY_H

#include "common/graph.h"

/* Sets a pose graph's poses by chaining its edges, those between consecutive poses first. The first
 * pose of each connected part lies at the origin. */
void pl_chain_poses(pl_graph *graph);

#endif
