/* COLMAP's cameras: residual and analytic Jacobian of one observation.
 *
 * A lens's step is two focal lengths, then k1, k2, p1 and p2. What its kind lacks has no slope. */
#ifndef PL_SOLVERS_LENSES_H
#define PL_SOLVERS_LENSES_H

#include "solvers/shared/poses.h"

#include <plumbline/nonlinear.h>

enum { PL_LENS_STEP = 6, PL_LENS_TERMS = 4 };

/* A lens stores its focal lengths, the principal point, and its terms of distortion. */
PL_SHARED int pl_focal_lengths(int32_t kind)
{
    return kind == PL_PINHOLE || kind == PL_OPENCV ? 2 : 1;
}

PL_SHARED int pl_distortion_terms(int32_t kind)
{
    return kind == PL_OPENCV ? PL_LENS_TERMS : kind <= PL_PINHOLE ? 0 : kind - PL_PINHOLE;
}

PL_SHARED void pl_move_lens(int32_t kind, const double step[PL_LENS_STEP],
                            double lens[PL_LENS_SIZE])
{
    int focals = pl_focal_lengths(kind);
    for (int i = 0; i < focals; i++)
        lens[i] += step[i];
    for (int i = 0; i < pl_distortion_terms(kind); i++)
        lens[focals + 2 + i] += step[2 + i];
}

/* Row `i` of the pixel of a ray (x, y, 1), with its slopes by x and y, and by the lens. */
PL_SHARED double pl_lens_row(int32_t kind, const double lens[PL_LENS_SIZE], const double ray[2],
                             int i, double by_ray[2], double by_lens[PL_LENS_STEP])
{
    int focals = pl_focal_lengths(kind);
    double focal = lens[i < focals ? i : 0];
    double square = ray[0] * ray[0] + ray[1] * ray[1];
    double along = square + 2 * ray[i] * ray[i];
    double across = 2 * ray[0] * ray[1];
    const double by_term[PL_LENS_TERMS] = {ray[i] * square, ray[i] * square * square,
                                           i == 0 ? across : along, i == 0 ? along : across};
    double term[PL_LENS_TERMS];
    double bent = ray[i];
    PL_UNROLL
    for (int k = 0; k < PL_LENS_TERMS; k++) {
        bool has_term = k < pl_distortion_terms(kind);
        term[k] = has_term ? lens[focals + 2 + k] : 0;
        by_lens[2 + k] = has_term ? focal * by_term[k] : 0;
        bent += term[k] * by_term[k];
    }
    by_lens[0] = i == 0 || focals == 1 ? bent : 0;
    by_lens[1] = i == 1 && focals == 2 ? bent : 0;

    double radial = 1 + square * (term[0] + square * term[1]);
    double slope = 2 * (term[0] + 2 * square * term[1]) * ray[i];
    by_ray[i] =
        focal * (radial + (slope + 6 * term[3 - i]) * ray[i] + 2 * term[2 + i] * ray[1 - i]);
    by_ray[1 - i] = focal * ((slope + 2 * term[3 - i]) * ray[1 - i] + 2 * term[2 + i] * ray[i]);
    return focal * bent + lens[focals + i];
}

/* `blocks`, unless NULL, receives the Jacobians by the pose, the lens and the point, in turn. */
PL_SHARED void pl_lens_observation(const double pose[7], int32_t kind,
                                   const double lens[PL_LENS_SIZE], const double point[3],
                                   const double pixel[2], double residual[2], double *blocks)
{
    double rotation[9], turned[3];
    pl_rotation_matrix(pl_pose_rotation(pose), rotation);
    pl_rotate(rotation, point, turned);
    double nearness = 1 / (turned[2] + pose[2]);
    const double ray[2] = {(turned[0] + pose[0]) * nearness, (turned[1] + pose[1]) * nearness};
    PL_UNROLL
    for (int i = 0; i < 2; i++) {
        double by_ray[2], by_lens[PL_LENS_STEP];
        residual[i] = pl_lens_row(kind, lens, ray, i, by_ray, by_lens) - pixel[i];
        if (!blocks)
            continue;
        double *by_pose = blocks + PL_POSE_STEP * i;
        double *by_point = blocks + 2 * (PL_POSE_STEP + PL_LENS_STEP) + PL_POINT_SIZE * i;
        by_pose[0] = by_ray[0] * nearness;
        by_pose[1] = by_ray[1] * nearness;
        by_pose[2] = -(by_ray[0] * ray[0] + by_ray[1] * ray[1]) * nearness;
        pl_rotate_back(rotation, by_pose, by_point);
        pl_cross(point, by_point, by_pose + 3);
        PL_UNROLL
        for (int k = 0; k < PL_LENS_STEP; k++)
            blocks[2 * PL_POSE_STEP + PL_LENS_STEP * i + k] = by_lens[k];
    }
}

#endif
