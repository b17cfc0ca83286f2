/* The same scene in other coordinates, in another order, or cut short. */
#include "problems/generators/scene_variants.h"

#include "problems/random.h"
#include "problems/rigid.h"

#include <string.h>

static pl_rigid roll_of(uint64_t key, int64_t camera)
{
    return pl_rigid_rotation(0, 0, M_PI * pl_random_signed(key, 3 + camera));
}

/* Turns the world, and each camera about its axis. The cost stays the same. */
static void make_rotations_general(pl_scene *scene, uint64_t key)
{
    double angles[3];
    for (int k = 0; k < 3; k++)
        angles[k] = 1 + 0.5 * pl_random_signed(key, k);
    pl_rigid world = pl_rigid_rotation(angles[0], angles[1], angles[2]);
    for (int64_t i = 0; i < scene->camera_count; i++) {
        double *camera = scene->cameras + PL_CAMERA_SIZE * i;
        pl_rigid rolled =
            pl_rigid_compose(roll_of(key, i), pl_rigid_rotation(camera[0], camera[1], camera[2]));
        pl_rigid_angles(pl_rigid_compose(rolled, pl_rigid_inverse(world)), camera);
        pl_rigid_apply(roll_of(key, i), camera + 3);
    }
    for (int64_t j = 0; j < scene->point_count; j++)
        pl_rigid_apply(world, scene->points + PL_POINT_SIZE * j);
    for (int64_t k = 0; k < scene->observation_count; k++) {
        double *pixel = scene->pixels + PL_PIXEL_SIZE * k, rolled[3] = {pixel[0], pixel[1], 0};
        pl_rigid_apply(roll_of(key, scene->camera_index[k]), rolled);
        memcpy(pixel, rolled, PL_PIXEL_SIZE * sizeof *pixel);
    }
}

static void set_angles(pl_scene *scene, double angle)
{
    for (int64_t i = 0; i < scene->camera_count; i++) {
        double *w = scene->cameras + PL_CAMERA_SIZE * i;
        double before = hypot(hypot(w[0], w[1]), w[2]);
        for (int k = 0; k < 3 && before > 0; k++)
            w[k] *= angle / before;
    }
}

static void swap(void *array, int64_t a, int64_t b, size_t size)
{
    char *bytes = array, kept[PL_PIXEL_SIZE * sizeof(double)];
    memcpy(kept, bytes + a * size, size);
    memmove(bytes + a * size, bytes + b * size, size);
    memcpy(bytes + b * size, kept, size);
}

static void shuffle(pl_scene *scene, uint64_t key)
{
    for (int64_t k = scene->observation_count - 1; k > 0; k--) {
        int64_t other = pl_random_below(key, k, k + 1);
        swap(scene->camera_index, k, other, sizeof(int32_t));
        swap(scene->point_index, k, other, sizeof(int32_t));
        swap(scene->pixels, k, other, PL_PIXEL_SIZE * sizeof(double));
    }
}

void pl_scene_rearrange(pl_scene *scene, const pl_spec *spec, uint64_t seed)
{
    int64_t kept = pl_spec_integer(spec, "observations", INT64_MAX);
    if (kept < scene->observation_count)
        scene->observation_count = kept;
    double angle = pl_spec_number(spec, "rotations", -1);
    if (angle >= 0)
        set_angles(scene, angle);
    if (pl_spec_is(spec, "rotations", "general"))
        make_rotations_general(scene, pl_random_key(seed, "rotations"));
    if (pl_spec_is(spec, "order", "shuffled"))
        shuffle(scene, pl_random_key(seed, "order"));
}
