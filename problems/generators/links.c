/* Graphs of a few shapes. */
#include "problems/generators/links.h"

#include "common/memory.h"
#include "problems/random.h"

#include <string.h>

enum { RANDOM_LINKS = 3, LOOP_SPACING = 4, LOOP_REACH = 60 };

static void add_link(pl_links *links, int64_t node, int64_t earlier)
{
    if (earlier < 0 || earlier >= node)
        return;
    PL_RESERVE(links->ends, links->capacity, links->count + 1);
    /* Either end may come first. */
    int first = (int)(links->count % 3 == 0);
    links->ends[links->count][first] = (int32_t)earlier;
    links->ends[links->count++][1 - first] = (int32_t)node;
}

static void link_lattice(pl_links *links, int64_t node, int dimensions)
{
    int64_t side = (int64_t)ceil(pow((double)links->nodes, 1.0 / dimensions) - 1e-9);
    for (int64_t d = 0, stride = 1; d < dimensions; d++, stride *= side)
        if (node / stride % side > 0)
            add_link(links, node, node - stride);
}

static void link_node(pl_links *links, const char *shape, uint64_t key, int64_t node)
{
    bool loops = strcmp(shape, "loops") == 0;
    if (loops || strcmp(shape, "chain") == 0)
        add_link(links, node, node - 1);
    if (loops && node % LOOP_SPACING == 0)
        add_link(links, node, node - 1 - pl_random_below(key, node, LOOP_REACH));
    if (strcmp(shape, "grid") == 0 || strcmp(shape, "cube") == 0)
        link_lattice(links, node, strcmp(shape, "grid") == 0 ? 2 : 3);
    if (strcmp(shape, "star") == 0)
        add_link(links, node, 0);
    for (int k = 0; strcmp(shape, "random") == 0 && k < RANDOM_LINKS; k++)
        add_link(links, node, pl_random_below(key, RANDOM_LINKS * node + k, node));
}

pl_links pl_make_links(const pl_spec *spec, uint64_t seed)
{
    pl_links links = {.nodes = pl_spec_integer(spec, "n", 50)};
    const char *shape = pl_spec_text(spec, "shape", "loops");
    uint64_t key = pl_random_key(seed, "links");
    for (int64_t node = 1; node < links.nodes; node++)
        link_node(&links, shape, key, node);
    return links;
}
