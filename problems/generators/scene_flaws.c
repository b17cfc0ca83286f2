/* Degenerate geometry and non-finite numbers, put into a sound scene. */
#include "problems/generators/scene_variants.h"

#include "common/memory.h"

#include <math.h>
#include <string.h>

/* Longer than the largest block of threads. */
enum { LONG_TRACK = 1100 };

static void *grow(void *array, int64_t count, int64_t needed, size_t size)
{
    return pl_reserve(array, &count, needed, size);
}

static void copy_view(pl_scene *scene, int64_t to, int64_t from)
{
    scene->camera_index[to] = scene->camera_index[from];
    scene->point_index[to] = scene->point_index[from];
    for (int row = 0; row < PL_PIXEL_SIZE; row++)
        scene->pixels[PL_PIXEL_SIZE * to + row] = scene->pixels[PL_PIXEL_SIZE * from + row];
}

/* Adds `count` observations, each a copy of an earlier one; returns the first. */
static int64_t repeat_views(pl_scene *scene, int64_t count, int64_t stride)
{
    int64_t first = scene->observation_count, total = first + count;
    scene->camera_index = grow(scene->camera_index, first, total, sizeof(int32_t));
    scene->point_index = grow(scene->point_index, first, total, sizeof(int32_t));
    scene->pixels = grow(scene->pixels, first, total, PL_PIXEL_SIZE * sizeof(double));
    for (int64_t k = 0; k < count; k++)
        copy_view(scene, first + k, k * stride);
    scene->observation_count = total;
    return first;
}

static void nudge_pixels(pl_scene *scene, int64_t first)
{
    for (int64_t k = PL_PIXEL_SIZE * first; k < PL_PIXEL_SIZE * scene->observation_count; k++)
        scene->pixels[k] += sin((double)k);
}

/* Whether observation k stays. It is asked before anything at k or beyond it has moved. */
typedef bool keeps(const pl_scene *scene, int64_t k);

static void filter_views(pl_scene *scene, keeps *keep)
{
    int64_t kept = 0;
    for (int64_t k = 0; k < scene->observation_count; k++)
        if (keep(scene, k))
            copy_view(scene, kept++, k);
    scene->observation_count = kept;
}

/* The first, the middle and the last. */
static bool is_marked(int64_t index, int64_t count)
{
    return index == 0 || index == count / 2 || index == count - 1;
}

static bool has_unmarked_camera(const pl_scene *scene, int64_t k)
{
    return !is_marked(scene->camera_index[k], scene->camera_count);
}

static bool has_unmarked_point(const pl_scene *scene, int64_t k)
{
    return !is_marked(scene->point_index[k], scene->point_count);
}

static bool leaves_one_view(const pl_scene *scene, int64_t k)
{
    bool is_last =
        k + 1 == scene->observation_count || scene->point_index[k + 1] != scene->point_index[k];
    return is_last || scene->point_index[k] % 4 != 0;
}

static bool stays_in_its_half(const pl_scene *scene, int64_t k)
{
    return (scene->camera_index[k] < scene->camera_count / 2) ==
           (scene->point_index[k] < scene->point_count / 2);
}

/* A camera turns about the y axis, so this puts the point well behind the one that sees it. */
static void move_behind(const double *camera, double *point)
{
    double distance = 10 - camera[5];
    point[0] -= distance * sin(camera[1]);
    point[2] = distance * cos(camera[1]);
}

/* Every point on every camera's axis: the residuals are exactly zero in any arithmetic. */
static void make_solved(pl_scene *scene)
{
    for (int64_t i = 0; i < scene->camera_count; i++)
        memset(scene->cameras + PL_CAMERA_SIZE * i, 0, 6 * sizeof(double));
    for (int64_t j = 0; j < scene->point_count; j++) {
        double *point = scene->points + PL_POINT_SIZE * j;
        point[0] = point[1] = 0;
        point[2] = -5 - fabs(point[2]);
    }
    memset(scene->pixels, 0, scene->observation_count * PL_PIXEL_SIZE * sizeof(double));
}

static void make_degenerate(pl_scene *scene, const char *flaw, const double *camera, double *point)
{
    if (strcmp(flaw, "blind-camera") == 0)
        filter_views(scene, has_unmarked_camera);
    else if (strcmp(flaw, "unseen-point") == 0)
        filter_views(scene, has_unmarked_point);
    else if (strcmp(flaw, "seen-once") == 0)
        filter_views(scene, leaves_one_view);
    else if (strcmp(flaw, "two-parts") == 0)
        filter_views(scene, stays_in_its_half);
    else if (strcmp(flaw, "seen-twice") == 0)
        nudge_pixels(scene, repeat_views(scene, (scene->observation_count + 2) / 3, 3));
    else if (strcmp(flaw, "long-track") == 0)
        nudge_pixels(scene, repeat_views(scene, LONG_TRACK, 0));
    else if (strcmp(flaw, "behind") == 0)
        move_behind(camera, point);
    else
        make_solved(scene);
}

void pl_scene_spoil(pl_problem *problem, const char *flaw)
{
    pl_scene *scene = &problem->scene;
    int64_t view = scene->observation_count - 1;
    double *camera = scene->cameras + PL_CAMERA_SIZE * (int64_t)scene->camera_index[view];
    double *point = scene->points + PL_POINT_SIZE * (int64_t)scene->point_index[view];
    bool is_nan = strncmp(flaw, "nan-", 4) == 0;
    if (is_nan || strncmp(flaw, "inf-", 4) == 0) {
        double *target = &scene->pixels[PL_PIXEL_SIZE * view + 1];
        if (strcmp(flaw + 4, "camera") == 0)
            target = &camera[5];
        if (strcmp(flaw + 4, "point") == 0)
            target = &point[2];
        if (strcmp(flaw + 4, "blind-camera") == 0) {
            filter_views(scene, has_unmarked_camera);
            target = &scene->cameras[PL_CAMERA_SIZE * scene->camera_count - 1];
        }
        if (strcmp(flaw + 4, "unseen-point") == 0) {
            filter_views(scene, has_unmarked_point);
            target = &scene->points[PL_POINT_SIZE * scene->point_count - 1];
        }
        *target = is_nan ? NAN : INFINITY;
        problem->truth.status = PL_NOT_FINITE;
    } else if (strcmp(flaw, "zero-depth") == 0) {
        camera[0] = camera[1] = camera[2] = 0;
        camera[5] = point[2] = 0;
        problem->truth.status = PL_NOT_FINITE;
    } else {
        make_degenerate(scene, flaw, camera, point);
    }
}
