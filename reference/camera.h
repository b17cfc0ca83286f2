/* The reference's own BAL camera, differentiated by complex steps. */
#ifndef PL_REFERENCE_CAMERA_H
#define PL_REFERENCE_CAMERA_H

#include <plumbline/views.h>

/* So small that its square vanishes beside any term, yet far from underflow. */
#define PL_COMPLEX_STEP 0x1p-200

/* A camera with the work done that all its observations share. */
typedef struct pl_posed_camera {
    long double rotation[3][3];
    double rotation_slope[3][3][3]; /* by each of the three angles */
    double translation[3], intrinsics[3];
} pl_posed_camera;

/* One observation's residual, predicted minus measured, and its derivatives. */
typedef struct pl_linear_view {
    double residual[PL_PIXEL_SIZE];
    double by_camera[PL_PIXEL_SIZE][PL_CAMERA_SIZE];
    double by_point[PL_PIXEL_SIZE][PL_POINT_SIZE];
} pl_linear_view;

pl_posed_camera pl_reference_pose_camera(const double parameters[PL_CAMERA_SIZE]);

void pl_reference_view_residual(const pl_posed_camera *camera, const double point[PL_POINT_SIZE],
                                const double pixel[PL_PIXEL_SIZE], double residual[PL_PIXEL_SIZE]);

void pl_reference_linearize_view(const pl_posed_camera *camera, const double point[PL_POINT_SIZE],
                                 const double pixel[PL_PIXEL_SIZE], pl_linear_view *view);

#endif
