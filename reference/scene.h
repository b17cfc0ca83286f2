/* The cost of a scene, by the reference's own camera model. */
#ifndef PL_REFERENCE_SCENE_H
#define PL_REFERENCE_SCENE_H

#include "common/data.h"
#include "reference/camera.h"

/* Every camera of the scene, as a new array. */
pl_posed_camera *pl_reference_pose_cameras(const pl_scene *scene);

/* Half the sum of the squared pixel residuals. */
double pl_reference_scene_cost(const pl_scene *scene);

#endif
