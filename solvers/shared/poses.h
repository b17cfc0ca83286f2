/* Poses in the plane and in space: the error of an edge, and its analytic Jacobian.
 *
 * A step in space adds to the position, and turns the pose by a small rotation about its own axes.
 * Jacobians are row-major, and are left out where their pointers are NULL. */
#ifndef PL_SOLVERS_POSES_H
#define PL_SOLVERS_POSES_H

#include "solvers/shared/camera.h"

#include <stddef.h>

enum { PL_POSE_STEP = 6 };

typedef struct pl_quaternion {
    double v[3], w;
} pl_quaternion;

PL_SHARED pl_quaternion pl_unit_quaternion(const double v[3], double w)
{
    double scale = 1 / sqrt(pl_dot3(v, v) + w * w);
    pl_quaternion q = {{scale * v[0], scale * v[1], scale * v[2]}, scale * w};
    return q;
}

PL_SHARED pl_quaternion pl_pose_rotation(const double pose[7])
{
    return pl_unit_quaternion(pose + 3, pose[6]);
}

PL_SHARED pl_quaternion pl_conjugate(pl_quaternion q)
{
    pl_quaternion back = {{-q.v[0], -q.v[1], -q.v[2]}, q.w};
    return back;
}

PL_SHARED pl_quaternion pl_quaternion_product(pl_quaternion a, pl_quaternion b)
{
    pl_quaternion product = {{0, 0, 0}, a.w * b.w - pl_dot3(a.v, b.v)};
    pl_cross(a.v, b.v, product.v);
    PL_UNROLL
    for (int i = 0; i < 3; i++)
        product.v[i] += a.w * b.v[i] + b.w * a.v[i];
    return product;
}

PL_SHARED void pl_rotation_matrix(pl_quaternion q, double matrix[9])
{
    pl_skew_polynomial(q.v, 2 * q.w, 2, matrix);
}

/* The exponential map, which unlike its first-order form follows a long step of a whole chain. */
PL_SHARED void pl_move_pose(const double pose[7], const double step[PL_POSE_STEP], double moved[7])
{
    double half = sqrt(pl_dot3(step + 3, step + 3)) / 2;
    double scale = half > 0 ? sin(half) / (2 * half) : 0;
    pl_quaternion turn = {{scale * step[3], scale * step[4], scale * step[5]}, cos(half)};
    pl_quaternion q = pl_quaternion_product(pl_pose_rotation(pose), turn);
    PL_UNROLL
    for (int i = 0; i < 3; i++) {
        moved[i] = pose[i] + step[i];
        moved[3 + i] = q.v[i];
    }
    moved[6] = q.w;
}

PL_SHARED void pl_edge_2d(const double from[3], const double to[3], const double measured[3],
                          double error[3], double *by_from, double *by_to)
{
    double cosine = cos(from[2] + measured[2]);
    double sine = sin(from[2] + measured[2]);
    double x = cosine * (to[0] - from[0]) + sine * (to[1] - from[1]);
    double y = cosine * (to[1] - from[1]) - sine * (to[0] - from[0]);
    error[0] = x - (cos(measured[2]) * measured[0] + sin(measured[2]) * measured[1]);
    error[1] = y - (cos(measured[2]) * measured[1] - sin(measured[2]) * measured[0]);
    error[2] = remainder(to[2] - from[2] - measured[2], 2 * M_PI);
    if (!by_from)
        return;
    const double rows[9] = {cosine, sine, 0, -sine, cosine, 0, 0, 0, 1};
    PL_UNROLL
    for (int i = 0; i < 9; i++) {
        by_to[i] = rows[i];
        by_from[i] = -rows[i];
    }
    by_from[2] = y;
    by_from[5] = -x;
}

/* With Z the measured rotation, R the first pose's and a the offset in its frame, the error is
 * Z'(a - t), then the vector part of `left`, the rotation that remains. */
PL_SHARED void pl_edge_3d_jacobian(const double z[9], const double r[9], const double a[3],
                                   pl_quaternion left, double *by_from, double *by_to)
{
    PL_UNROLL
    for (int j = 0; j < 3; j++) {
        double axis[3] = {0, 0, 0};
        axis[j] = 1;
        const double *seen_axis = z + 3 * j; /* Z' axis */
        double swing[3], by_turn[3], by_position[3], from_twist[3], to_twist[3];
        pl_cross(a, axis, swing);
        pl_rotate_back(z, swing, by_turn);
        pl_rotate_back(z, r + 3 * j, by_position);
        pl_cross(left.v, seen_axis, from_twist);
        pl_cross(left.v, axis, to_twist);
        PL_UNROLL
        for (int i = 0; i < 3; i++) {
            int upper = PL_POSE_STEP * i + j;
            int lower = PL_POSE_STEP * (3 + i) + j;
            by_from[upper] = -by_position[i];
            by_from[upper + 3] = by_turn[i];
            by_from[lower + 3] = (from_twist[i] - left.w * seen_axis[i]) / 2;
            by_to[upper] = by_position[i];
            by_to[lower + 3] = (to_twist[i] + left.w * axis[i]) / 2;
            by_from[lower] = by_to[lower] = by_to[upper + 3] = 0;
        }
    }
}

PL_SHARED void pl_edge_3d(const double from[7], const double to[7], const double measured[7],
                          double error[6], double *by_from, double *by_to)
{
    pl_quaternion first = pl_pose_rotation(from);
    pl_quaternion turn = pl_pose_rotation(measured);
    pl_quaternion left = pl_quaternion_product(pl_conjugate(pl_quaternion_product(first, turn)),
                                               pl_pose_rotation(to));
    double z[9], r[9], offset[3], missed[3];
    pl_rotation_matrix(turn, z);
    pl_rotation_matrix(first, r);
    const double apart[3] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
    pl_rotate_back(r, apart, offset);
    double sign = left.w < 0 ? -1 : 1;
    left.w *= sign;
    PL_UNROLL
    for (int i = 0; i < 3; i++) {
        missed[i] = offset[i] - measured[i];
        error[3 + i] = left.v[i] *= sign;
    }
    pl_rotate_back(z, missed, error);
    if (by_from)
        pl_edge_3d_jacobian(z, r, offset, left, by_from, by_to);
}

#endif
