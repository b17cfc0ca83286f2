/* Moves a distant scene to the origin while it is optimised.
 *
 * A camera's rotation turns the scene about the origin. From far away a turn looks just like a
 * shift, so the steps are ill conditioned, and the search crawls or stops short. */
#include "solvers/api/origin.h"

#include "solvers/shared/poses.h"

#include <stdlib.h>
#include <string.h>

/* Medians of a few variables place a scene, whatever its size and its stray points. */
enum { SAMPLES = 15 };

/* A scene is distant if the origin is this many times as far from it as its cameras are. */
static const double DISTANT = 100;

static double median(double values[SAMPLES])
{
    for (int i = 1; i < SAMPLES; i++) {
        double value = values[i];
        int j = i;
        for (; j > 0 && values[j - 1] > value; j--)
            values[j] = values[j - 1];
        values[j] = value;
    }
    return values[SAMPLES / 2];
}

static const double *sample(const pl_variables *variables, int size, int i)
{
    return (const double *)variables->values + variables->count * i / SAMPLES * size;
}

static int translation_offset(pl_model model)
{
    return model == PL_BAL_SCENE ? 3 : 0;
}

/* The pose as it is with the origin at `origin`: t becomes t + R origin. */
static void shift_pose(pl_model model, const double *pose, const double origin[3], double *shifted)
{
    double frame[PL_FRAME_SIZE], turned[3];
    if (model == PL_BAL_SCENE)
        pl_camera_frame(pose, frame);
    else
        pl_rotation_matrix(pl_pose_rotation(pose), frame + PL_FRAME_ROTATION);
    pl_rotate(frame + PL_FRAME_ROTATION, origin, turned);
    memcpy(shifted, pose, pl_sizes_of(model).pose * sizeof *pose);
    for (int i = 0; i < 3; i++)
        shifted[translation_offset(model) + i] += turned[i];
}

static void shift_point(pl_model model, const double *point, const double origin[3],
                        double *shifted)
{
    (void)model;
    for (int i = 0; i < PL_POINT_SIZE; i++)
        shifted[i] = point[i] - origin[i];
}

static bool is_distant(const pl_nonlinear *problem, double centre[3])
{
    if (pl_is_pose_graph(problem->model) || problem->precision != PL_F64 ||
        problem->poses.count == 0 || problem->points.count == 0)
        return false;
    double values[SAMPLES];
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < SAMPLES; i++)
            values[i] = sample(&problem->points, PL_POINT_SIZE, i)[axis];
        centre[axis] = median(values);
    }
    for (int i = 0; i < SAMPLES; i++) {
        double pose[PL_CAMERA_SIZE];
        shift_pose(problem->model, sample(&problem->poses, pl_sizes_of(problem->model).pose, i),
                   centre, pose);
        const double *translation = pose + translation_offset(problem->model);
        values[i] = pl_dot3(translation, translation);
    }
    return pl_dot3(centre, centre) > DISTANT * DISTANT * median(values);
}

/* The poses or the points: the caller's, and their shifted copy. */
typedef struct group {
    void (*shift)(pl_model model, const double *from, const double origin[3], double *to);
    int size;
    int64_t count;
    double *given, *copy;
} group;

static void shift_all(pl_model model, group all, const double centre[3])
{
    for (int64_t i = 0; i < all.count * all.size; i += all.size)
        all.shift(model, all.given + i, centre, all.copy + i);
}

/* A variable that the solver left alone keeps its bits. */
static void shift_back(pl_model model, group all, const double centre[3])
{
    const double back[3] = {-centre[0], -centre[1], -centre[2]};
    for (int64_t i = 0; i < all.count * all.size; i += all.size) {
        double start[PL_CAMERA_SIZE];
        all.shift(model, all.given + i, centre, start);
        if (memcmp(start, all.copy + i, all.size * sizeof *start) != 0)
            all.shift(model, all.copy + i, back, all.given + i);
    }
}

pl_status pl_optimize_near_origin(pl_context *context, const pl_nonlinear *problem,
                                  const pl_optimize_options *options, pl_summary *summary)
{
    double centre[3];
    if (!is_distant(problem, centre))
        return context->solver->optimize(context, problem, options, summary);

    pl_model model = problem->model;
    group poses = {shift_pose, pl_sizes_of(model).pose, problem->poses.count, problem->poses.values,
                   NULL};
    group points = {shift_point, PL_POINT_SIZE, problem->points.count, problem->points.values,
                    NULL};
    poses.copy = calloc(poses.count * poses.size + points.count * points.size, sizeof(double));
    if (!poses.copy)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room in host memory for a copy of the scene");
    points.copy = poses.copy + poses.count * poses.size;
    shift_all(model, poses, centre);
    shift_all(model, points, centre);

    pl_nonlinear shifted = *problem;
    shifted.poses.values = poses.copy;
    shifted.points.values = points.copy;
    pl_status status = context->solver->optimize(context, &shifted, options, summary);
    if (status == PL_OK || status == PL_NOT_CONVERGED || status == PL_STOPPED) {
        shift_back(model, poses, centre);
        shift_back(model, points, centre);
    }
    free(poses.copy);
    return status;
}
