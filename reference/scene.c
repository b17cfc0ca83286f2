/* A scene's cameras, posed by the reference's own model. */
#include "reference/scene.h"

#include "common/memory.h"

pl_posed_camera *pl_reference_pose_cameras(const pl_scene *scene)
{
    pl_posed_camera *cameras = PL_NEW(pl_posed_camera, scene->camera_count);
#pragma omp parallel for
    for (int64_t i = 0; i < scene->camera_count; i++)
        cameras[i] = pl_reference_pose_camera(scene->cameras + PL_CAMERA_SIZE * i);
    return cameras;
}
