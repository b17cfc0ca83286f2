/* The reference's own BAL camera, differentiated by complex steps: f'(x) = Im f(x + ih) / h. */
#include "reference/camera.h"

#include <complex.h>
#include <math.h>

/* The projection's inputs: a point in the camera's frame, then f, k1 and k2. */
enum { INPUTS = 6 };

typedef long double complex wide;

/* sin(a) / a from a squared. The series avoids the root, which has no derivative at zero. */
static wide sinc(wide square)
{
    if (fabsl(creall(square)) > 1)
        return csinl(csqrtl(square)) / csqrtl(square);
    wide sum = 1;
    for (int k = 22; k > 0; k -= 2)
        sum = 1 - square * sum / (k * (k + 1));
    return sum;
}

/* Rodrigues's formula, with 1 - cos a written through the half angle so that nothing cancels. */
static void rotation_matrix(const wide w[3], wide rotation[3][3])
{
    wide square = w[0] * w[0] + w[1] * w[1] + w[2] * w[2];
    wide half = sinc(square / 4);
    wide along = half * half / 2, across = sinc(square);
    wide cross[3][3] = {{0, -w[2], w[1]}, {w[2], 0, -w[0]}, {-w[1], w[0], 0}};
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            rotation[i][j] = along * w[i] * w[j] + across * cross[i][j];
        rotation[i][i] += 1 - along * square;
    }
}

pl_posed_camera pl_reference_pose_camera(const double parameters[PL_CAMERA_SIZE])
{
    pl_posed_camera camera;
    for (int k = 0; k < 3; k++) {
        wide angles[3] = {parameters[0], parameters[1], parameters[2]}, rotation[3][3];
        angles[k] += CMPLXL(0, PL_COMPLEX_STEP);
        rotation_matrix(angles, rotation);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++) {
                camera.rotation[i][j] = creall(rotation[i][j]);
                camera.rotation_slope[k][i][j] = (double)(cimagl(rotation[i][j]) / PL_COMPLEX_STEP);
            }
        camera.translation[k] = parameters[3 + k];
        camera.intrinsics[k] = parameters[6 + k];
    }
    return camera;
}

/* R X + t cancels when the scene lies far from the origin, so it is summed in extended precision.
 */
static void gather_inputs(const pl_posed_camera *camera, const double point[3],
                          double complex inputs[INPUTS])
{
    for (int i = 0; i < 3; i++) {
        long double sum = camera->translation[i];
        for (int j = 0; j < 3; j++)
            sum += camera->rotation[i][j] * point[j];
        inputs[i] = (double)sum;
        inputs[3 + i] = camera->intrinsics[i];
    }
}

static void project(const double complex inputs[INPUTS], double complex pixel[2])
{
    /* Written out, since the library's careful division takes longer than all the rest. */
    double reciprocal = 1 / creal(inputs[2]);
    double complex inverse_depth = -conj(inputs[2]) * reciprocal * reciprocal;
    double complex x = inputs[0] * inverse_depth, y = inputs[1] * inverse_depth;
    double complex square = x * x + y * y;
    double complex scale = inputs[3] * (1 + square * (inputs[4] + square * inputs[5]));
    pixel[0] = scale * x;
    pixel[1] = scale * y;
}

void pl_reference_view_residual(const pl_posed_camera *camera, const double point[PL_POINT_SIZE],
                                const double pixel[PL_PIXEL_SIZE], double residual[PL_PIXEL_SIZE])
{
    double complex inputs[INPUTS], predicted[2];
    gather_inputs(camera, point, inputs);
    project(inputs, predicted);
    for (int row = 0; row < 2; row++)
        residual[row] = creal(predicted[row]) - pixel[row];
}

/* The derivatives by the translation are those by R X + t, so the rest follow from them. */
static void chain_through_rotation(const pl_posed_camera *camera, const double point[3],
                                   pl_linear_view *view)
{
    for (int k = 0; k < 3; k++) {
        double by_angle[2] = {0}, by_point[2] = {0};
        for (int i = 0; i < 3; i++) {
            const double *slope = camera->rotation_slope[k][i];
            double moved = slope[0] * point[0] + slope[1] * point[1] + slope[2] * point[2];
            for (int row = 0; row < 2; row++) {
                by_angle[row] += view->by_camera[row][3 + i] * moved;
                by_point[row] += view->by_camera[row][3 + i] * (double)camera->rotation[i][k];
            }
        }
        for (int row = 0; row < 2; row++) {
            view->by_camera[row][k] = by_angle[row];
            view->by_point[row][k] = by_point[row];
        }
    }
}

void pl_reference_linearize_view(const pl_posed_camera *camera, const double point[PL_POINT_SIZE],
                                 const double pixel[PL_PIXEL_SIZE], pl_linear_view *view)
{
    double complex inputs[INPUTS], predicted[2];
    gather_inputs(camera, point, inputs);
    project(inputs, predicted);
    for (int row = 0; row < 2; row++)
        view->residual[row] = creal(predicted[row]) - pixel[row];
    for (int k = 0; k < INPUTS; k++) {
        inputs[k] = CMPLX(creal(inputs[k]), PL_COMPLEX_STEP);
        project(inputs, predicted);
        inputs[k] = creal(inputs[k]);
        for (int row = 0; row < 2; row++)
            view->by_camera[row][3 + k] = cimag(predicted[row]) / PL_COMPLEX_STEP;
    }
    chain_through_rotation(camera, point, view);
}
