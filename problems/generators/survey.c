/* COLMAP scenes: the plaza's cameras and points, seen through lenses that images share. */
#include "problems/generate.h"

#include "common/memory.h"
#include "problems/random.h"
#include "problems/rigid.h"

#include <stdlib.h>
#include <string.h>

/* The true lens, as OpenCV's model has it: fx, fy, cx, cy, k1, k2, p1, p2. */
static const double full_lens[PL_LENS_SIZE] = {800, 820, 640, 480, -0.05, 0.01, 1e-3, -2e-3};

/* Which of those each kind has, in its own order. Without fy it uses fx twice. */
static const struct {
    const char *name, *has;
} kinds[] = {{"simple-pinhole", "023"},
             {"pinhole", "0123"},
             {"simple-radial", "0234"},
             {"radial", "02345"},
             {"opencv", "01234567"}};

static void make_lenses(pl_graph *graph, const pl_spec *spec)
{
    int64_t count = pl_spec_integer(spec, "lenses", 1), images = graph->group[PL_POSES].count;
    graph->group[PL_LENSES] = (pl_graph_variables){count, pl_zeroed(count, sizeof full_lens), NULL};
    graph->lens_kind = PL_NEW(int32_t, count);
    graph->lens_index = PL_NEW(int32_t, images);
    for (int64_t i = 0; i < images; i++)
        graph->lens_index[i] = (int32_t)(i % count);
    for (int64_t i = 0; i < count; i++) {
        int64_t kind = (PL_OPENCV + i) % PL_COUNT(kinds);
        for (int64_t named = 0; named < PL_COUNT(kinds); named++)
            if (pl_spec_is(spec, "lens", kinds[named].name))
                kind = named;
        graph->lens_kind[i] = (int32_t)kind;
        for (int k = 0; kinds[kind].has[k]; k++)
            pl_variable(graph, PL_LENSES, i)[k] = full_lens[kinds[kind].has[k] - '0'];
    }
}

/* A BAL camera looks down -z, so half a turn about x makes it COLMAP's. */
static void convert_poses(pl_graph *graph)
{
    pl_graph_variables *poses = &graph->group[PL_POSES];
    double *cameras = poses->values;
    graph->model = PL_COLMAP_SCENE;
    poses->values = PL_NEW(double, pl_group_numbers(graph, PL_POSES));
    for (int64_t i = 0; i < poses->count; i++) {
        const double *camera = cameras + PL_CAMERA_SIZE * i;
        pl_rigid pose = pl_rigid_rotation(camera[0], camera[1], camera[2]);
        memcpy(pose.t, camera + 3, sizeof pose.t);
        pl_rigid_store(graph->model, pl_rigid_compose(pl_rigid_rotation(M_PI, 0, 0), pose),
                       pl_variable(graph, PL_POSES, i));
    }
    free(cameras);
}

static void observe(pl_graph *graph, int64_t k, uint64_t key)
{
    double c[PL_LENS_SIZE] = {full_lens[0], full_lens[0]}, point[3];
    for (const char *has = kinds[graph->lens_kind[graph->lens_index[graph->first[k]]]].has; *has;
         has++)
        c[*has - '0'] = full_lens[*has - '0'];
    memcpy(point, pl_variable(graph, PL_POINTS, graph->second[k]), sizeof point);
    pl_rigid_apply(pl_rigid_load(graph->model, pl_variable(graph, PL_POSES, graph->first[k])),
                   point);
    double ray[2] = {point[0] / point[2], point[1] / point[2]};
    double square = ray[0] * ray[0] + ray[1] * ray[1];
    double scale = 1 + square * (c[4] + square * c[5]) + 2 * (c[7] * ray[0] + c[6] * ray[1]);
    for (int i = 0; i < 2; i++)
        graph->measurements[2 * k + i] = c[i] * (scale * ray[i] + c[7 - i] * square) + c[2 + i] +
                                         0.5 * pl_random_normal(key, 2 * k + i);
}

/* Also leaves the quaternions a little off unit length. */
static void displace(pl_graph *graph, uint64_t key)
{
    int64_t draw = 0;
    for (int64_t i = 0; i < pl_group_numbers(graph, PL_POSES); i++)
        graph->group[PL_POSES].values[i] +=
            (i % 7 < 3 ? 0.03 : 0.002) * pl_random_normal(key, draw++);
    for (int64_t i = 0; i < pl_group_numbers(graph, PL_POINTS); i++)
        graph->group[PL_POINTS].values[i] += 0.05 * pl_random_normal(key, draw++);
    for (int64_t i = 0; i < graph->group[PL_LENSES].count; i++)
        *pl_variable(graph, PL_LENSES, i) += 10 * pl_random_normal(key, draw++);
}

static bool generate(const pl_spec *spec, pl_precision precision, uint64_t seed,
                     pl_problem *problem, pl_error *error)
{
    pl_spec plaza = *spec;
    plaza.source = "plaza";
    if (!pl_spec_set(&plaza, "start", "0", error) ||
        !pl_find_family(plaza.source)->generate(&plaza, precision, seed, problem, error))
        return false;
    pl_problem_make_graph(problem);
    pl_graph *graph = &problem->graph;
    convert_poses(graph);
    make_lenses(graph, spec);
    uint64_t key = pl_random_key(seed, "pixels");
    for (int64_t k = 0; k < graph->factors; k++)
        observe(graph, k, key);
    displace(graph, pl_random_key(seed, "start"));
    return true;
}

static const pl_parameter parameters[] = {
    {"cameras", NULL, 1, 1e6, true, "how many images (12)"},
    {"points", NULL, 1, 3e7, true, "how many points (25 an image)"},
    {"lenses", NULL, 1, 1e6, true, "how many lenses the images share (1)"},
    {"lens", "simple-pinhole|pinhole|simple-radial|radial|opencv", 0, 0, false,
     "their kind (each in turn, from opencv)"},
    {"rotations", "general", 0, 0, false, "about any axis"},
    {"order", "shuffled", 0, 0, false, "of the observations"},
    {"flaw", "blind-camera|unseen-point|seen-once|seen-twice|long-track|two-parts", 0, 0, false,
     "degenerate geometry"},
    {0},
};

const pl_family pl_survey_family = {"survey", "a COLMAP scene whose images share lenses", PL_GRAPH,
                                    parameters, generate};
