/* The block Jacobian of a nonlinear problem at its current values. */
#ifndef PL_REFERENCE_LINEARIZE_H
#define PL_REFERENCE_LINEARIZE_H

#include "common/graph.h"
#include "common/jacobian.h"

/* The variables are the poses, the lenses and then the points, which can be eliminated. */
pl_jacobian pl_reference_jacobian(const pl_graph *graph);

#endif
