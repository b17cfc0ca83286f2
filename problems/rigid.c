/* Rotations and rigid motions, for making problems and for starting values. */
#include "problems/rigid.h"

#include <math.h>
#include <string.h>

static double length(const double v[3])
{
    return hypot(hypot(v[0], v[1]), v[2]);
}

static void cross(const double a[3], const double b[3], double out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

pl_rigid pl_rigid_rotation(double x, double y, double z)
{
    double angle = length((double[]){x, y, z});
    double scale = angle > 0 ? sin(angle / 2) / angle : 0;
    return (pl_rigid){.q = {scale * x, scale * y, scale * z, cos(angle / 2)}};
}

void pl_rigid_angles(pl_rigid motion, double angles[3])
{
    double sine = length(motion.q), cosine = motion.q[3];
    double scale = sine > 0 ? copysign(2, cosine) * atan2(sine, fabs(cosine)) / sine : 0;
    for (int i = 0; i < 3; i++)
        angles[i] = scale * motion.q[i];
}

void pl_rigid_apply(pl_rigid motion, double point[3])
{
    double once[3], twice[3];
    cross(motion.q, point, once);
    cross(motion.q, once, twice);
    for (int i = 0; i < 3; i++)
        point[i] += 2 * (motion.q[3] * once[i] + twice[i]) + motion.t[i];
}

static pl_rigid normalized(pl_rigid motion)
{
    double norm = hypot(length(motion.q), motion.q[3]);
    for (int i = 0; i < 4; i++)
        motion.q[i] /= norm;
    return motion;
}

pl_rigid pl_rigid_compose(pl_rigid a, pl_rigid b)
{
    pl_rigid product = b;
    pl_rigid_apply(a, product.t);
    cross(a.q, b.q, product.q);
    product.q[3] = a.q[3] * b.q[3];
    for (int i = 0; i < 3; i++) {
        product.q[i] += a.q[3] * b.q[i] + b.q[3] * a.q[i];
        product.q[3] -= a.q[i] * b.q[i];
    }
    return normalized(product);
}

pl_rigid pl_rigid_inverse(pl_rigid motion)
{
    pl_rigid back = {.q = {-motion.q[0], -motion.q[1], -motion.q[2], motion.q[3]}};
    return pl_rigid_compose(back,
                            (pl_rigid){{-motion.t[0], -motion.t[1], -motion.t[2]}, {[3] = 1}});
}

pl_rigid pl_rigid_load(pl_model model, const double *pose)
{
    if (model != PL_POSES_2D)
        return normalized(
            (pl_rigid){{pose[0], pose[1], pose[2]}, {pose[3], pose[4], pose[5], pose[6]}});
    pl_rigid motion = pl_rigid_rotation(0, 0, pose[2]);
    memcpy(motion.t, pose, 2 * sizeof *pose);
    return motion;
}

void pl_rigid_store(pl_model model, pl_rigid motion, double *pose)
{
    memcpy(pose, motion.t, sizeof motion.t);
    double angles[3];
    pl_rigid_angles(motion, angles);
    if (model == PL_POSES_2D)
        pose[2] = angles[2];
    else
        memcpy(pose + 3, motion.q, sizeof motion.q);
}
