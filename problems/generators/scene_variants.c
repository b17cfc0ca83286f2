/* The same scene in other coordinates, in another order, or cut short. */
#include "problems/generators/scene_variants.h"

#include "problems/random.h"

#include <string.h>

typedef struct quaternion {
    double w, x, y, z;
} quaternion;

static quaternion multiply(quaternion a, quaternion b)
{
    return (quaternion){a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
                        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
}

static quaternion conjugate(quaternion q)
{
    return (quaternion){q.w, -q.x, -q.y, -q.z};
}

static double length(double x, double y, double z)
{
    return sqrt(x * x + y * y + z * z);
}

static quaternion from_angles(const double w[3])
{
    double angle = length(w[0], w[1], w[2]);
    double scale = angle > 0 ? sin(angle / 2) / angle : 0;
    return (quaternion){cos(angle / 2), scale * w[0], scale * w[1], scale * w[2]};
}

/* The angle comes out at most pi. */
static void to_angles(quaternion q, double w[3])
{
    double sine = length(q.x, q.y, q.z);
    double scale = sine > 0 ? copysign(2, q.w) * atan2(sine, fabs(q.w)) / sine : 0;
    w[0] = scale * q.x;
    w[1] = scale * q.y;
    w[2] = scale * q.z;
}

/* Turns a vector of three numbers, or of two about the z axis. */
static void turn(quaternion q, double *vector, size_t size)
{
    quaternion before = {0, vector[0], vector[1], size == 3 ? vector[2] : 0};
    quaternion after = multiply(multiply(q, before), conjugate(q));
    memcpy(vector, (double[]){after.x, after.y, after.z}, size * sizeof *vector);
}

static quaternion roll_of(uint64_t key, int64_t camera)
{
    return from_angles((double[]){0, 0, M_PI * pl_random_signed(key, 3 + camera)});
}

/* Turns the world, and each camera about its axis. The cost stays the same. */
static void make_rotations_general(pl_scene *scene, uint64_t key)
{
    double angles[3];
    for (int k = 0; k < 3; k++)
        angles[k] = 1 + 0.5 * pl_random_signed(key, k);
    quaternion world = from_angles(angles);
    for (int64_t i = 0; i < scene->camera_count; i++) {
        double *camera = scene->cameras + PL_CAMERA_SIZE * i;
        quaternion rolled = multiply(roll_of(key, i), from_angles(camera));
        to_angles(multiply(rolled, conjugate(world)), camera);
        turn(roll_of(key, i), camera + 3, 3);
    }
    for (int64_t j = 0; j < scene->point_count; j++)
        turn(world, scene->points + PL_POINT_SIZE * j, 3);
    for (int64_t k = 0; k < scene->observation_count; k++)
        turn(roll_of(key, scene->camera_index[k]), scene->pixels + PL_PIXEL_SIZE * k, 2);
}

static void set_angles(pl_scene *scene, double angle)
{
    for (int64_t i = 0; i < scene->camera_count; i++) {
        double *w = scene->cameras + PL_CAMERA_SIZE * i;
        double before = length(w[0], w[1], w[2]);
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
