/* Scenes that lie far from their origin, as those in map coordinates do. */
#ifndef PL_API_ORIGIN_H
#define PL_API_ORIGIN_H

#include <plumbline/solver.h>

/* Calls the solver's optimize, on a shifted copy if the problem is such a scene. */
pl_status pl_optimize_near_origin(pl_context *context, const pl_nonlinear *problem,
                                  const pl_optimize_options *options, pl_summary *summary);

#endif
