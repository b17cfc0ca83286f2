/* Pose graphs: a vehicle drives laps, and recognises places from the lap before. */
#include "problems/generate.h"

#include "common/memory.h"
#include "problems/odometry.h"
#include "problems/random.h"
#include "problems/rigid.h"

#include <string.h>

/* Standard deviations of a measurement, for steps about one unit long. */
static const double POSITION_NOISE = 0.02, ANGLE_NOISE = 0.002;

typedef struct course {
    pl_graph *graph;
    int64_t lap;
    double noise;
    uint64_t key;
} course;

static pl_rigid true_pose(const course *track, int64_t index)
{
    double laps = (double)index / (double)track->lap, angle = 2 * M_PI * laps;
    double radius = (double)track->lap / (2 * M_PI) + 0.3 * laps;
    double tilt = track->graph->model == PL_POSES_3D ? 0.7 : 0;
    pl_rigid pose = pl_rigid_compose(pl_rigid_rotation(0, 0, angle),
                                     pl_rigid_rotation(tilt * sin(3 * angle), tilt * cos(laps), 0));
    pose.t[0] = radius * sin(angle);
    pose.t[1] = -radius * cos(angle);
    pose.t[2] = tilt * laps;
    return pose;
}

static pl_rigid draw_error(const course *track, int64_t edge)
{
    double draws[6];
    for (int i = 0; i < 6; i++)
        draws[i] = track->noise * (i < 3 ? POSITION_NOISE : ANGLE_NOISE) *
                   pl_random_normal(track->key, 6 * edge + i);
    if (track->graph->model == PL_POSES_2D)
        draws[2] = draws[3] = draws[4] = 0;
    pl_rigid error = pl_rigid_rotation(draws[3], draws[4], draws[5]);
    memcpy(error.t, draws, sizeof error.t);
    return error;
}

/* Correlated errors, so that the matrix is full. */
static void set_information(pl_model model, double *upper)
{
    int size = pl_sizes_of(model).residual, positions = model == PL_POSES_2D ? 2 : 3;
    for (int i = 0; i < size; i++)
        for (int j = i; j < size; j++)
            *upper++ = pow(0.3, j - i) / (i < positions ? POSITION_NOISE : ANGLE_NOISE) /
                       (j < positions ? POSITION_NOISE : ANGLE_NOISE);
}

static void add_edge(const course *track, int64_t from, int64_t to)
{
    pl_graph *graph = track->graph;
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    int64_t k = graph->factors++;
    graph->first[k] = (int32_t)from;
    graph->second[k] = (int32_t)to;
    pl_rigid motion =
        pl_rigid_compose(pl_rigid_inverse(true_pose(track, from)), true_pose(track, to));
    pl_rigid_store(graph->model, pl_rigid_compose(motion, draw_error(track, k)),
                   graph->measurements + sizes.measurement * k);
    set_information(graph->model, graph->information + sizes.information * k);
}

static void add_edges(const course *track, const pl_spec *spec)
{
    int64_t poses = track->graph->group[PL_POSES].count;
    int64_t gap = pl_spec_is(spec, "flaw", "two-parts") ? poses / 2 : 0;
    int64_t last = poses - pl_spec_is(spec, "flaw", "lone-pose");
    double closures = pl_spec_number(spec, "closures", 0.3);
    uint64_t key = pl_random_key(track->key, "closures");
    for (int64_t i = 1; i < last; i++) {
        if (i != gap)
            add_edge(track, i - 1, i);
        int64_t before = i - track->lap;
        if (before >= (i < gap ? 0 : gap) && pl_random_uniform(key, i) < closures)
            add_edge(track, i, before);
        if (pl_spec_is(spec, "flaw", "repeated-edges"))
            add_edge(track, i, i - 1);
        if (pl_spec_is(spec, "flaw", "hub"))
            add_edge(track, i, i > 1 ? 1 : 0);
    }
}

static void scale_quaternions(double *poses, int64_t count)
{
    for (int64_t i = 0; i < 7 * count; i++)
        if (i % 7 >= 3)
            poses[i] *= i / 7 % 2 ? -3 : 0.5;
}

static void spoil(pl_problem *problem, const pl_spec *spec)
{
    pl_graph *graph = &problem->graph;
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    int64_t poses = graph->group[PL_POSES].count;
    for (int64_t i = 0; i < sizes.information * graph->factors; i++) {
        bool is_marked = i / sizes.information % 5 == 4;
        if (is_marked && pl_spec_is(spec, "flaw", "zero-information"))
            graph->information[i] = 0;
        if (is_marked && pl_spec_is(spec, "flaw", "singular-information") &&
            i % sizes.information < sizes.residual)
            graph->information[i] = 0;
    }
    if (pl_spec_is(spec, "flaw", "unnormalized") && graph->model == PL_POSES_3D) {
        scale_quaternions(graph->group[PL_POSES].values, poses);
        scale_quaternions(graph->measurements, graph->factors);
    }
    double *target = NULL;
    if (pl_spec_is(spec, "flaw", "nan-edge"))
        target = &graph->measurements[sizes.measurement * graph->factors - 1];
    if (pl_spec_is(spec, "flaw", "nan-information"))
        target = &graph->information[1];
    if (pl_spec_is(spec, "flaw", "inf-pose"))
        target = pl_variable(graph, PL_POSES, poses - 1);
    if (target) {
        *target = pl_spec_is(spec, "flaw", "inf-pose") ? INFINITY : NAN;
        problem->truth.status = PL_NOT_FINITE;
    }
}

static bool generate(const pl_spec *spec, pl_precision precision, uint64_t seed,
                     pl_problem *problem, pl_error *error)
{
    (void)precision;
    (void)error;
    pl_graph *graph = &problem->graph;
    graph->model = pl_spec_integer(spec, "dimension", 2) == 2 ? PL_POSES_2D : PL_POSES_3D;
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    int64_t poses = pl_spec_integer(spec, "poses", 100), most_edges = 3 * poses;
    graph->group[PL_POSES] =
        (pl_graph_variables){poses, pl_zeroed(poses, sizes.pose * sizeof(double)), NULL};
    graph->first = PL_NEW(int32_t, most_edges);
    graph->second = PL_NEW(int32_t, most_edges);
    graph->measurements = pl_zeroed(most_edges, sizes.measurement * sizeof(double));
    graph->information = pl_zeroed(most_edges, sizes.information * sizeof(double));

    course track = {graph, pl_spec_integer(spec, "lap", 2 + (int64_t)sqrt((double)poses)),
                    pl_spec_number(spec, "noise", 1), pl_random_key(seed, "laps")};
    add_edges(&track, spec);
    pl_chain_poses(graph);
    pl_graph_fix(graph, PL_POSES, 0);
    spoil(problem, spec);
    return true;
}

static const pl_parameter parameters[] = {
    {"poses", NULL, 2, 1e7, true, "how many poses (100)"},
    {"dimension", NULL, 2, 3, true, "poses in the plane or in space (2)"},
    {"lap", NULL, 2, 1e7, true, "poses in one lap (about the root of their number)"},
    {"closures", NULL, 0, 1, false, "the share of poses with an edge to the lap before (0.3)"},
    {"noise", NULL, 0, 100, false, "scales the measurements' errors (1)"},
    {"flaw",
     "two-parts|lone-pose|repeated-edges|hub|zero-information|singular-information|unnormalized|"
     "nan-edge|nan-information|inf-pose",
     0, 0, false, "an odd structure or weight, or a number that is not finite"},
    {0},
};

const pl_family pl_laps_family = {"laps", "a pose graph that starts from its odometry", PL_GRAPH,
                                  parameters, generate};
