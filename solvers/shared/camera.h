/* The BAL camera model: residual and analytic Jacobian of one observation.
 *
 * All that depends on the camera alone is worked out once, as its frame. Matrices are row-major. */
#ifndef PL_SOLVERS_CAMERA_H
#define PL_SOLVERS_CAMERA_H

#include "solvers/shared/portable.h"

#include <math.h>

/* Offsets in a frame. Adding d to the angle-axis vector turns R X by the small rotation T d, where
 * T is the tangent map (the left Jacobian of the rotation group). */
enum {
    PL_FRAME_ROTATION = 0,
    PL_FRAME_TRANSLATION = 9,
    PL_FRAME_LENS = 12, /* f, k1, k2 */
    PL_FRAME_TANGENT = 15,
    PL_FRAME_SIZE = 24,
};

PL_GENERIC real pl_dot3(const real a[3], const real b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

PL_GENERIC void pl_cross(const real a[3], const real b[3], real out[3])
{
    out[0] = a[1] * b[2] - a[2] * b[1];
    out[1] = a[2] * b[0] - a[0] * b[2];
    out[2] = a[0] * b[1] - a[1] * b[0];
}

/* out = M v */
PL_GENERIC void pl_rotate(const real m[9], const real v[3], real out[3])
{
    PL_UNROLL
    for (int i = 0; i < 3; i++)
        out[i] = pl_dot3(&m[3 * i], v);
}

/* out = M' v */
PL_GENERIC void pl_rotate_back(const real m[9], const real v[3], real out[3])
{
    PL_UNROLL
    for (int i = 0; i < 3; i++)
        out[i] = m[i] * v[0] + m[3 + i] * v[1] + m[6 + i] * v[2];
}

/* out = I + first [w]x + second [w]x^2 */
PL_SHARED void pl_skew_polynomial(const double w[3], double first, double second, double out[9])
{
    PL_UNROLL
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        out[3 * i + i] = 1 - second * (w[j] * w[j] + w[k] * w[k]);
        out[3 * i + j] = second * w[i] * w[j] - first * w[k];
        out[3 * j + i] = second * w[i] * w[j] + first * w[k];
    }
}

/* Accurate to rounding at every angle, zero included. */
PL_SHARED void pl_camera_frame(const double camera[9], double frame[PL_FRAME_SIZE])
{
    double square = camera[0] * camera[0] + camera[1] * camera[1] + camera[2] * camera[2];
    double sine_term = 1 - square / 6;         /* sin a / a */
    double cosine_term = 0.5 - square / 24;    /* (1 - cos a) / a^2 */
    double remainder = 1.0 / 6 - square / 120; /* (a - sin a) / a^3 */
    if (square > 1e-8) {
        double angle = sqrt(square);
        double half_sine = sin(angle / 2);
        sine_term = sin(angle) / angle;
        cosine_term = 2 * half_sine * half_sine / square;
        remainder = (1 - sine_term) / square; /* its cancellation is scaled away by a^2 */
    }
    pl_skew_polynomial(camera, sine_term, cosine_term, frame + PL_FRAME_ROTATION);
    pl_skew_polynomial(camera, cosine_term, remainder, frame + PL_FRAME_TANGENT);
    PL_UNROLL
    for (int i = 0; i < 6; i++)
        frame[PL_FRAME_TRANSLATION + i] = camera[3 + i];
}

/* ray = (p.x, p.y, -1 / P.z) for the point P = R X + t, and turned = R X. */
PL_GENERIC void pl_camera_ray(const real *frame, const real point[3], real turned[3], real ray[3])
{
    const real *translation = frame + PL_FRAME_TRANSLATION;
    pl_rotate(frame + PL_FRAME_ROTATION, point, turned);
    ray[2] = -1 / (turned[2] + translation[2]);
    ray[0] = (turned[0] + translation[0]) * ray[2];
    ray[1] = (turned[1] + translation[1]) * ray[2];
}

/* The predicted pixel minus the observed one. */
PL_GENERIC void pl_lens_residual(const real lens[3], const real ray[3], const real pixel[2],
                                 real residual[2])
{
    real square = ray[0] * ray[0] + ray[1] * ray[1];
    real scale = lens[0] * (1 + square * (lens[1] + lens[2] * square));
    residual[0] = scale * ray[0] - pixel[0];
    residual[1] = scale * ray[1] - pixel[1];
}

/* The pixel's 2 x 3 derivatives by P and by the lens. */
PL_GENERIC void pl_lens_jacobian(const real lens[3], const real ray[3], real by_position[6],
                                 real by_lens[6])
{
    real square = ray[0] * ray[0] + ray[1] * ray[1];
    real distortion = 1 + square * (lens[1] + lens[2] * square);
    real scale = lens[0] * distortion * ray[2];
    real slope = 2 * lens[0] * (lens[1] + 2 * lens[2] * square) * ray[2];
    PL_UNROLL
    for (int i = 0; i < 2; i++) {
        by_position[3 * i + i] = scale + slope * ray[i] * ray[i];
        by_position[3 * i + 1 - i] = slope * ray[0] * ray[1];
        by_position[3 * i + 2] = (scale + slope * square) * ray[i];
        by_lens[3 * i] = distortion * ray[i];
        by_lens[3 * i + 1] = lens[0] * square * ray[i];
        by_lens[3 * i + 2] = lens[0] * square * square * ray[i];
    }
}

PL_GENERIC void pl_camera_residual(const real *frame, const real point[3], const real pixel[2],
                                   real residual[2])
{
    real turned[3];
    real ray[3];
    pl_camera_ray(frame, point, turned, ray);
    pl_lens_residual(frame + PL_FRAME_LENS, ray, pixel, residual);
}

/* The residual, and its derivatives by the camera (2 x 9) and by the point (2 x 3). */
PL_GENERIC void pl_camera_linearize(const real *frame, const real point[3], const real pixel[2],
                                    real residual[2], real by_camera[18], real by_point[6])
{
    real turned[3];
    real ray[3];
    real by_position[6];
    real by_lens[6];
    pl_camera_ray(frame, point, turned, ray);
    pl_lens_residual(frame + PL_FRAME_LENS, ray, pixel, residual);
    pl_lens_jacobian(frame + PL_FRAME_LENS, ray, by_position, by_lens);
    PL_UNROLL
    for (int i = 0; i < 2; i++) {
        real by_turn[3];
        pl_cross(turned, &by_position[3 * i], by_turn);
        pl_rotate_back(frame + PL_FRAME_TANGENT, by_turn, &by_camera[9 * i]);
        pl_rotate_back(frame + PL_FRAME_ROTATION, &by_position[3 * i], &by_point[3 * i]);
        PL_UNROLL
        for (int j = 0; j < 3; j++) {
            by_camera[9 * i + 3 + j] = by_position[3 * i + j];
            by_camera[9 * i + 6 + j] = by_lens[3 * i + j];
        }
    }
}

PL_GENERIC void pl_camera_jacobian(const real *frame, const real point[3], real by_camera[18],
                                   real by_point[6])
{
    const real any_pixel[2] = {0, 0};
    real residual[2];
    pl_camera_linearize(frame, point, any_pixel, residual, by_camera, by_point);
}

#endif
