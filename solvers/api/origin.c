/* Moves a distant scene to the origin while it is optimised.
 *
 * A camera's rotation turns the scene about the origin. From far away a turn looks just like a
 * shift, so the steps are ill conditioned, and the search crawls or stops short. */
#include "solvers/api/origin.h"

#include "solvers/api/checks.h"
#include "solvers/shared/poses.h"
#include "solvers/shared/reals.h"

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

static int64_t sample(const pl_variables *variables, int size, int i)
{
    return variables->count * i / SAMPLES * size;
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
    if (pl_is_pose_graph(problem->model) || problem->poses.count == 0 || problem->points.count == 0)
        return false;
    double values[SAMPLES];
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < SAMPLES; i++)
            values[i] = pl_load_real(problem->precision, problem->points.values,
                                     sample(&problem->points, PL_POINT_SIZE, i) + axis);
        centre[axis] = median(values);
    }
    for (int i = 0; i < SAMPLES; i++) {
        int size = pl_sizes_of(problem->model).pose;
        double given[PL_CAMERA_SIZE], pose[PL_CAMERA_SIZE];
        pl_widen_reals(problem->precision, problem->poses.values, sample(&problem->poses, size, i),
                       size, given);
        shift_pose(problem->model, given, centre, pose);
        const double *translation = pose + translation_offset(problem->model);
        values[i] = pl_dot3(translation, translation);
    }
    return pl_dot3(centre, centre) > DISTANT * DISTANT * median(values);
}

typedef void shifter(pl_model model, const double *from, const double origin[3], double *to);

/* One kind of variable: the caller's, and their copy. */
typedef struct group {
    shifter *shift; /* NULL for lenses, which stay as they are */
    int size;
    const pl_variables *given;
    pl_variables *copy;
} group;

enum { GROUPS = 3 };

/* Writes to `to` one variable of `from`, as it is with the origin at `origin`. */
static void shift_one(const pl_nonlinear *problem, group all, const void *from, int64_t index,
                      const double origin[3], void *to)
{
    double values[PL_CAMERA_SIZE], shifted[PL_CAMERA_SIZE];
    pl_widen_reals(problem->precision, from, index * all.size, all.size, values);
    if (all.shift)
        all.shift(problem->model, values, origin, shifted);
    pl_narrow_reals(problem->precision, all.shift ? shifted : values, all.size, to, 0);
}

static bool make_copy(const pl_nonlinear *problem, group all, const double centre[3])
{
    size_t bytes = all.size * pl_real_size(problem->precision);
    char *copy = all.copy->values = calloc(all.given->count + 1, bytes);
    for (int64_t i = 0; copy && i < all.given->count; i++)
        shift_one(problem, all, all.given->values, i, centre, copy + i * bytes);
    return copy;
}

/* Moves the copy back. A variable that the solver left alone gets its first bits again. */
static void shift_back(const pl_nonlinear *problem, group all, const double centre[3])
{
    const double back[3] = {-centre[0], -centre[1], -centre[2]};
    size_t bytes = all.size * pl_real_size(problem->precision);
    for (int64_t i = 0; i < all.given->count; i++) {
        char *own = (char *)all.copy->values + i * bytes;
        double start[PL_CAMERA_SIZE];
        shift_one(problem, all, all.given->values, i, centre, start);
        if (memcmp(start, own, bytes) == 0)
            memcpy(own, (const char *)all.given->values + i * bytes, bytes);
        else
            shift_one(problem, all, all.copy->values, i, back, own);
    }
}

static bool has_result(pl_status status)
{
    return status == PL_OK || status == PL_NOT_CONVERGED || status == PL_STOPPED;
}

static pl_status find_cost(pl_context *context, const pl_nonlinear *problem, pl_loss loss,
                           double *cost)
{
    pl_summary still = {0};
    pl_status status =
        context->solver->optimize(context, problem, &(pl_optimize_options){.loss = loss}, &still);
    *cost = still.initial_cost;
    return has_result(status) ? PL_OK : status;
}

/* Floats lose digits on the way there and back, and may then cost more than the start. */
static pl_status hand_back(pl_context *context, const pl_nonlinear *start,
                           const pl_nonlinear *result, const group *groups, pl_loss loss,
                           pl_summary *summary)
{
    if (result->precision == PL_F32) {
        PL_API_TRY(find_cost(context, start, loss, &summary->initial_cost));
        PL_API_TRY(find_cost(context, result, loss, &summary->cost));
    }
    bool better = summary->cost <= summary->initial_cost;
    summary->cost = fmin(summary->cost, summary->initial_cost);
    for (const group *all = groups; better && all < groups + GROUPS; all++)
        if (all->given->count > 0)
            memcpy(all->given->values, all->copy->values,
                   all->given->count * all->size * pl_real_size(result->precision));
    return PL_OK;
}

pl_status pl_optimize_near_origin(pl_context *context, const pl_nonlinear *problem,
                                  const pl_optimize_options *options, pl_summary *summary)
{
    double centre[3];
    if (!is_distant(problem, centre))
        return context->solver->optimize(context, problem, options, summary);

    pl_nonlinear copy = *problem;
    const group groups[GROUPS] = {
        {shift_pose, pl_sizes_of(problem->model).pose, &problem->poses, &copy.poses},
        {shift_point, PL_POINT_SIZE, &problem->points, &copy.points},
        {NULL, PL_LENS_SIZE, &problem->lenses, &copy.lenses},
    };
    bool copied = true;
    for (int i = 0; i < GROUPS; i++)
        copied &= make_copy(problem, groups[i], centre);
    pl_status status = copied ? context->solver->optimize(context, &copy, options, summary)
                              : pl_fail(context, PL_OUT_OF_MEMORY,
                                        "no room in host memory for a copy of the scene");
    if (has_result(status)) {
        for (int i = 0; i < GROUPS; i++)
            shift_back(problem, groups[i], centre);
        pl_status written = hand_back(context, problem, &copy, groups, options->loss, summary);
        status = written == PL_OK ? status : written;
    }
    for (int i = 0; i < GROUPS; i++)
        free(groups[i].copy->values);
    return status;
}
