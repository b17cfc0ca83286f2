/* The cost of a scene, by the reference's own camera model. */
#include "reference/scene.h"

#include "common/memory.h"

#include <stdlib.h>

pl_posed_camera *pl_reference_pose_cameras(const pl_scene *scene)
{
    pl_posed_camera *cameras = PL_NEW(pl_posed_camera, scene->camera_count);
#pragma omp parallel for
    for (int64_t i = 0; i < scene->camera_count; i++)
        cameras[i] = pl_reference_pose_camera(scene->cameras + PL_CAMERA_SIZE * i);
    return cameras;
}

double pl_reference_scene_cost(const pl_scene *scene)
{
    pl_posed_camera *cameras = pl_reference_pose_cameras(scene);
    long double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t k = 0; k < scene->observation_count; k++) {
        const double *point = scene->points + PL_POINT_SIZE * (int64_t)scene->point_index[k];
        double r[PL_PIXEL_SIZE];
        pl_reference_view_residual(&cameras[scene->camera_index[k]], point,
                                   scene->pixels + PL_PIXEL_SIZE * k, r);
        sum += (long double)r[0] * r[0] + (long double)r[1] * r[1];
    }
    free(cameras);
    return (double)(sum / 2);
}
