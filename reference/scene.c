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

pl_scene pl_reference_scene_of(const pl_graph *graph)
{
    const pl_graph_variables *cameras = &graph->group[PL_POSES], *points = &graph->group[PL_POINTS];
    return (pl_scene){cameras->count, points->count,   graph->factors, graph->first,
                      graph->second,  cameras->values, points->values, graph->measurements};
}
