/* The reference's own Levenberg-Marquardt, with CHOLMOD's exact steps. */
#ifndef PL_REFERENCE_OPTIMIZE_H
#define PL_REFERENCE_OPTIMIZE_H

#include "common/graph.h"

#include <plumbline/solver.h>

/* Moves the graph's variables to the best point that it finds. */
pl_status pl_reference_minimize(pl_graph *graph, const pl_optimize_options *options,
                                pl_summary *summary);

/* The same, for the solver table. */
pl_status pl_reference_optimize(pl_context *context, const pl_nonlinear *problem,
                                const pl_optimize_options *options, pl_summary *summary);

#endif
