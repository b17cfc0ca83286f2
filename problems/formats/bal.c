/* Reads a scene in the format of Bundle Adjustment in the Large. */
#include "common/memory.h"
#include "problems/formats/formats.h"

#include <inttypes.h>

static int32_t read_index(pl_scanner *scanner, const char *what, int64_t count, const char *plural)
{
    int64_t index = pl_scan_integer(scanner, what);
    if (index < 0 || index >= count)
        pl_scan_fail(scanner,
                     "%s %" PRId64 " is out of range (the header declares %" PRId64
                     " %s, 0 to %" PRId64 ")",
                     what, index, count, plural, count - 1);
    return (int32_t)index;
}

static void read_observation(pl_scanner *scanner, pl_scene *scene, int64_t k)
{
    scene->camera_index[k] = read_index(scanner, "camera index", scene->camera_count, "cameras");
    scene->point_index[k] = read_index(scanner, "point index", scene->point_count, "points");
    scene->pixels[PL_PIXEL_SIZE * k] = pl_scan_real(scanner, "observation's x");
    if (k == 0 && !pl_scan_more(scanner))
        pl_scan_fail(scanner, "the line has three fields, where a BAL observation has four (a "
                              "matrix file must start with its %%%%MatrixMarket line)");
    scene->pixels[PL_PIXEL_SIZE * k + 1] = pl_scan_real(scanner, "observation's y");
    pl_scan_end_line(scanner, "four fields of an observation");
}

static void read_observations(pl_scanner *scanner, pl_scene *scene)
{
    int64_t count = scene->observation_count;
    int64_t camera_room = 0, point_room = 0, pixel_room = 0;
    for (int64_t k = 0; k < count && pl_scan_item(scanner, k, count, "observations"); k++) {
        if (k == camera_room) {
            PL_RESERVE(scene->camera_index, camera_room, k + 1);
            PL_RESERVE(scene->point_index, point_room, k + 1);
            PL_RESERVE(scene->pixels, pixel_room, PL_PIXEL_SIZE * camera_room);
        }
        read_observation(scanner, scene, k);
    }
}

/* A bare list of numbers, as many programs save a vector, also ends up here. */
static void explain_guess(pl_error *error)
{
    pl_error cause = *error;
    pl_raise(
        error, cause.code,
        "%s (a file that starts with a number is taken for a BAL scene; a matrix or vector needs "
        "the line '%%%%MatrixMarket matrix array real general', then its rows and columns)",
        cause.message);
}

void pl_read_bal(pl_scanner *scanner, pl_problem *problem)
{
    pl_scene *scene = &problem->scene;
    problem->kind = PL_SCENE;
    scene->camera_count = pl_scan_count(scanner, "BAL camera count", PL_MAX_DIMENSION);
    scene->point_count = pl_scan_count(scanner, "BAL point count", PL_MAX_DIMENSION);
    scene->observation_count = pl_scan_count(scanner, "BAL observation count", PL_MAX_ENTRIES);
    pl_scan_end_line(scanner, "three counts of a BAL header");
    if (scanner->failed)
        explain_guess(scanner->error);
    if (scene->camera_count == 0 || scene->point_count == 0 || scene->observation_count == 0)
        pl_scan_fail(scanner, "a scene needs at least one camera, point and observation");

    read_observations(scanner, scene);
    scene->cameras = pl_scan_reals(scanner, PL_CAMERA_SIZE * scene->camera_count,
                                   "camera parameter", "camera parameters");
    scene->points = pl_scan_reals(scanner, PL_POINT_SIZE * scene->point_count, "point coordinate",
                                  "point coordinates");
    pl_scan_end_text(scanner, scene->point_count, "points");
}
