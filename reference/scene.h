/* A scene's cameras, posed by the reference's own model. */
#ifndef PL_REFERENCE_SCENE_H
#define PL_REFERENCE_SCENE_H

#include "common/data.h"
#include "common/graph.h"
#include "reference/camera.h"

/* Every camera of the scene, as a new array. */
pl_posed_camera *pl_reference_pose_cameras(const pl_scene *scene);

/* A BAL scene's graph as a scene, with the same arrays. */
pl_scene pl_reference_scene_of(const pl_graph *graph);

#endif
