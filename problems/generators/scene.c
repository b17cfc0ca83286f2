/* Scenes for bundle adjustment. In a street the cameras move along a line and each sees what is
 * near it; round a plaza they look inwards, and a few popular ones see most of the points. */
#include "problems/generate.h"
#include "problems/generators/scene_variants.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TRACK = 60, MAX_TRIES = 200, POPULARITY_PERIOD = 7, CHUNK = 4096 };

/* POSIX's 48-bit generator, as erand48 draws it, written out so that it can skip ahead. */
typedef struct stream {
    uint64_t state;
} stream;

static const uint64_t MULTIPLIER = 0x5DEECE66D, INCREMENT = 0xB, MASK = 0xFFFFFFFFFFFF;

static double uniform(stream *random)
{
    random->state = (random->state * MULTIPLIER + INCREMENT) & MASK;
    return (double)random->state * 0x1p-48;
}

/* Takes two draws. */
static double normal(stream *random)
{
    double radius = sqrt(-2 * log(1 - uniform(random)));
    return radius * cos(2 * M_PI * uniform(random));
}

static stream skip(stream random, int64_t draws)
{
    for (uint64_t factor = MULTIPLIER, offset = INCREMENT; draws > 0; draws /= 2) {
        if (draws % 2)
            random.state = (random.state * factor + offset) & MASK;
        offset *= factor + 1;
        factor *= factor;
    }
    return random;
}

typedef struct layout {
    bool is_street;
    int64_t cameras;
    double spread; /* of the cameras that see a point, round its nearest */
    double popularity[POPULARITY_PERIOD];
    int track;   /* 0 for lengths with a long tail */
    double tail; /* their mean excess over 2, before rounding down */
} layout;

static double along_street(const layout *plan, int64_t camera)
{
    int64_t middle = plan->cameras / 2;
    return 0.25 * (double)(camera - middle);
}

static void place_camera(const layout *plan, int64_t index, stream *random, double *camera)
{
    if (plan->is_street) {
        camera[3] = -along_street(plan, index);
        camera[4] = 0.3 * normal(random);
        camera[5] = 0.3 * normal(random);
    } else {
        camera[1] = 6 * ((double)index + 0.5) / (double)plan->cameras - 3;
        camera[3] = 0.3 * normal(random);
        camera[4] = 0.3 * normal(random);
        camera[5] = -12 - 8 * uniform(random);
    }
    camera[6] = 500 + 500 * uniform(random);
    camera[7] = 0.02 * normal(random);
    camera[8] = 0.002 * normal(random);
}

static void place_point(const layout *plan, int64_t nearest, stream *random, double *point)
{
    point[0] =
        plan->is_street ? along_street(plan, nearest) + normal(random) : 8 * uniform(random) - 4;
    point[1] = 6 * uniform(random) - 3;
    point[2] = plan->is_street ? -8 - 12 * uniform(random) : 8 * uniform(random) - 4;
}

static int draw_track_length(const layout *plan, stream *random)
{
    double length = fmin(MAX_TRACK, 2 - plan->tail * log(1 - uniform(random)));
    return (int)fmin(plan->track ? plan->track : length, (double)plan->cameras);
}

/* Fills `track` with up to `wanted` different cameras in ascending order; returns how many. */
static int draw_track(const layout *plan, int64_t nearest, int wanted, stream *random,
                      int32_t *track)
{
    int length = 0;
    for (int tries = 0; length < wanted && (tries < MAX_TRIES || length < 2); tries++) {
        int64_t camera = nearest + lround(normal(random) * plan->spread);
        int place = 0;
        while (place < length && track[place] < camera)
            place++;
        if (camera < 0 || camera >= plan->cameras || (place < length && track[place] == camera))
            continue;
        if (!plan->is_street && uniform(random) >= plan->popularity[camera % POPULARITY_PERIOD])
            continue;
        memmove(track + place + 1, track + place, (length - place) * sizeof *track);
        track[place] = (int32_t)camera;
        length++;
    }
    return length;
}

static void place_points(const layout *plan, stream *random, pl_scene *scene)
{
    int64_t camera_room = 0, point_room = 0, count = 0;
    for (int64_t j = 0; j < scene->point_count; j++) {
        int64_t nearest = j * plan->cameras / scene->point_count;
        int wanted = draw_track_length(plan, random);
        place_point(plan, nearest, random, scene->points + PL_POINT_SIZE * j);
        PL_RESERVE(scene->camera_index, camera_room, count + wanted);
        PL_RESERVE(scene->point_index, point_room, count + wanted);
        int length = draw_track(plan, nearest, wanted, random, scene->camera_index + count);
        while (length-- > 0)
            scene->point_index[count++] = (int32_t)j;
    }
    scene->observation_count = count;
}

/* The true cameras turn about the y axis alone. */
static void project(const double *camera, const double *point, double *pixel)
{
    double sine = sin(camera[1]), cosine = cos(camera[1]);
    double depth = sine * point[0] - cosine * point[2] - camera[5];
    double x = (cosine * point[0] + sine * point[2] + camera[3]) / depth;
    double y = (point[1] + camera[4]) / depth;
    double square = x * x + y * y;
    double scale = camera[6] * (1 + square * (camera[7] + square * camera[8]));
    pixel[0] = scale * x;
    pixel[1] = scale * y;
}

static void observe(pl_scene *scene, double noise, stream *random)
{
    const int64_t draws = 4, count = scene->observation_count;
    scene->pixels = pl_zeroed(count, PL_PIXEL_SIZE * sizeof(double));
#pragma omp parallel for if (count > CHUNK)
    for (int64_t first = 0; first < count; first += CHUNK) {
        stream own = skip(*random, draws * first);
        for (int64_t k = first; k < count && k < first + CHUNK; k++) {
            double *pixel = scene->pixels + PL_PIXEL_SIZE * k;
            project(scene->cameras + PL_CAMERA_SIZE * (int64_t)scene->camera_index[k],
                    scene->points + PL_POINT_SIZE * (int64_t)scene->point_index[k], pixel);
            pixel[1] += noise * normal(&own);
            pixel[0] += noise * normal(&own);
        }
    }
    *random = skip(*random, draws * count);
}

/* Moves the cameras and points off the truth, to where a solver starts. */
static void displace(const layout *plan, double scale, stream *random, pl_scene *scene)
{
    double turn = plan->is_street ? 2e-4 : 4e-3;
    const double deviation[PL_CAMERA_SIZE] = {turn, turn, turn, 0.03, 0.03, 0.03, 5, 2e-3, 2e-4};
    for (int64_t i = 0; i < PL_CAMERA_SIZE * scene->camera_count; i++)
        scene->cameras[i] += scale * deviation[i % PL_CAMERA_SIZE] * normal(random);
    for (int64_t i = 0; i < PL_POINT_SIZE * scene->point_count; i++)
        scene->points[i] += scale * 0.05 * normal(random);
}

static layout make_layout(const pl_spec *spec)
{
    layout plan = {.is_street = strcmp(spec->source, "street") == 0,
                   .cameras = pl_spec_integer(spec, "cameras", 12),
                   .track = (int)pl_spec_integer(spec, "track", 0),
                   .tail = pl_spec_number(spec, "tail", 3.5)};
    plan.spread = plan.is_street ? 8 : fmax(2, (double)plan.cameras / 24);
    for (int i = 0; i < POPULARITY_PERIOD; i++)
        plan.popularity[i] = pow(0.6, i);
    return plan;
}

static bool generate(const pl_spec *spec, pl_precision precision, uint64_t seed,
                     pl_problem *problem, pl_error *error)
{
    (void)precision;
    (void)error;
    layout plan = make_layout(spec);
    stream random = {(seed << 16 | 0x330E) & MASK};
    pl_scene *scene = &problem->scene;
    problem->kind = PL_SCENE;
    scene->camera_count = plan.cameras;
    scene->point_count = pl_spec_integer(spec, "points", 25 * plan.cameras);
    scene->cameras = pl_zeroed(scene->camera_count, PL_CAMERA_SIZE * sizeof(double));
    scene->points = pl_zeroed(scene->point_count, PL_POINT_SIZE * sizeof(double));

    for (int64_t i = 0; i < plan.cameras; i++)
        place_camera(&plan, i, &random, scene->cameras + PL_CAMERA_SIZE * i);
    place_points(&plan, &random, scene);
    observe(scene, pl_spec_number(spec, "noise", 0.5), &random);
    double offset = pl_spec_is(spec, "start", "near") ? 1e-3 : pl_spec_number(spec, "start", 1);
    displace(&plan, offset, &random, scene);

    const char *flaw = pl_spec_text(spec, "flaw", NULL);
    if (flaw)
        pl_scene_spoil(problem, flaw);
    pl_scene_rearrange(scene, spec, seed);
    return true;
}

static const pl_parameter parameters[] = {
    {"cameras", NULL, 1, 1e6, true, "how many cameras (12)"},
    {"points", NULL, 1, 3e7, true, "how many points (25 a camera)"},
    {"track", NULL, 1, MAX_TRACK, true, "the most cameras that see a point (2 to 60, about 5)"},
    {"tail", NULL, 0, 20, false, "without track, a point is seen about this plus 1.5 times (3.5)"},
    {"observations", NULL, 0, 2e9, true, "keeps only this many, the first"},
    {"noise", NULL, 0, 100, false, "the pixels' standard deviation (0.5)"},
    {"start", "near", 0, 100, false, "scales the start's distance from the truth; near is 0.001"},
    {"rotations", "general", 0, 0.1, false, "about any axis up to a half turn, or all this angle"},
    {"order", "shuffled", 0, 0, false, "of the observations (by point, then camera)"},
    {"flaw", PL_SCENE_FLAWS, 0, 0, false, "degenerate geometry, or a number that is not finite"},
    {0},
};

const pl_family pl_street_family = {"street", "a scene whose cameras move along a line", PL_SCENE,
                                    parameters, generate};
const pl_family pl_plaza_family = {"plaza", "a scene whose cameras look inwards from a ring",
                                   PL_SCENE, parameters, generate};
