/* Starting values for a pose graph, from its edges alone. */
#include "problems/odometry.h"

#include "common/memory.h"
#include "problems/rigid.h"

#include <stdlib.h>
#include <string.h>

/* Edge k has the ends 2k, at its first pose, and 2k + 1. */
typedef struct chaining {
    pl_graph *graph;
    int64_t *first_end, *next_end; /* a list of the ends at each pose, ended by -1 */
    bool *placed;
    int64_t *queue, front, back; /* of ends at placed poses; it grows both ways from its middle */
} chaining;

static int64_t pose_at(const pl_graph *graph, int64_t end)
{
    return end % 2 ? graph->second[end / 2] : graph->first[end / 2];
}

static void place(chaining *chain, int64_t pose, pl_rigid motion)
{
    const pl_graph *graph = chain->graph;
    pl_rigid_store(graph->model, motion, pl_variable(graph, PL_POSES, pose));
    chain->placed[pose] = true;
    for (int64_t end = chain->first_end[pose]; end >= 0; end = chain->next_end[end]) {
        bool is_odometry = llabs(pose_at(graph, end ^ 1) - pose) == 1;
        chain->queue[is_odometry ? --chain->front : chain->back++] = end;
    }
}

static void follow(chaining *chain, int64_t end)
{
    const pl_graph *graph = chain->graph;
    if (chain->placed[pose_at(graph, end ^ 1)])
        return;
    const double *measured = graph->measurements + end / 2 * pl_sizes_of(graph->model).measurement;
    pl_rigid edge = pl_rigid_load(graph->model, measured);
    pl_rigid from = pl_rigid_load(graph->model, pl_variable(graph, PL_POSES, pose_at(graph, end)));
    place(chain, pose_at(graph, end ^ 1),
          pl_rigid_compose(from, end % 2 ? pl_rigid_inverse(edge) : edge));
}

void pl_chain_poses(pl_graph *graph)
{
    int64_t poses = graph->group[PL_POSES].count, ends = 2 * graph->factors;
    chaining chain = {
        .graph = graph,
        .first_end = PL_NEW(int64_t, poses),
        .next_end = PL_NEW(int64_t, ends),
        .placed = PL_NEW(bool, poses),
        .queue = PL_NEW(int64_t, ends + ends),
        .front = ends,
        .back = ends,
    };
    memset(chain.first_end, -1, poses * sizeof *chain.first_end);
    for (int64_t end = 0; end < ends; end++) {
        chain.next_end[end] = chain.first_end[pose_at(graph, end)];
        chain.first_end[pose_at(graph, end)] = end;
    }
    for (int64_t pose = 0; pose < poses; pose++) {
        if (!chain.placed[pose])
            place(&chain, pose, pl_rigid_rotation(0, 0, 0));
        while (chain.front < chain.back)
            follow(&chain, chain.queue[chain.front++]);
    }
    free(chain.first_end);
    free(chain.next_end);
    free(chain.placed);
    free(chain.queue);
}
