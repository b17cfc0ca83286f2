/* Graphs of a few shapes, on which block Jacobians and symmetric matrices are built. */
#ifndef PL_PROBLEMS_GENERATORS_LINKS_H
#define PL_PROBLEMS_GENERATORS_LINKS_H

#include "problems/spec.h"

/* clang-format off */
#define PL_LINKS_PARAMETERS \
    {"shape", "apart|chain|loops|grid|cube|star|random", \
     .help = "how the nodes are linked; loops is a chain that often returns near itself (loops)"}, \
    {"n", NULL, 0, 1e8, true, "nodes (50)"}
/* clang-format on */

/* A pair may repeat, but a node is never linked to itself. */
typedef struct pl_links {
    int64_t nodes, count, capacity;
    int32_t (*ends)[2];
} pl_links;

/* Free `ends` afterwards. */
pl_links pl_make_links(const pl_spec *spec, uint64_t seed);

#endif
