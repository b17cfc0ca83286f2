/* The tuned back end of Levenberg-Marquardt for BAL scenes.
 *
 * Short solves are mostly set-up, so there is one allocation, and indices are checked on the
 * device. */
#include "solvers/gpu/transfer.h"
#include "solvers/tuned/operations.h"
#include "solvers/tuned/scene/step.cuh"
#include "solvers/tuned/scene/trial.cuh"

#include <algorithm>
#include <iterator>
#include <utility>

/* What block-Jacobi is expected to take, until a solve has taken more. */
constexpr int64_t USUAL_ITERATIONS = 15;

struct adjustment {
    const pl_nonlinear *problem;
    pl_tuned_step tuned;
    pl_scene_trial trial;
    pl_scene_variables current, moved;
    bool loaded;             /* the system holds the current variables */
    int64_t most_iterations; /* of a solve so far; later ones have less damping, and need as many */

    int32_t *indices; /* the cameras', then the points' */
    void *pixels;
    bool *fixed_cameras, *fixed_points;
    pl_staging staging;
    void *memory;
};

static size_t bytes_of(const pl_nonlinear *problem, int64_t count, int width)
{
    return (size_t)count * width * pl_real_size(problem->precision);
}

static void lay_out(void *self, pl_layout *layout)
{
    adjustment *work = static_cast<adjustment *>(self);
    const pl_nonlinear *problem = work->problem;
    pl_schur_system &system = work->tuned.step.system;
    size_t real = pl_real_size(problem->precision);
    for (pl_scene_variables *variables : {&work->current, &work->moved}) {
        variables->cameras = pl_layout_take(layout, problem->poses.count * PL_CAMERA_SIZE, real);
        variables->points = pl_layout_take(layout, problem->points.count * PL_POINT_SIZE, real);
    }
    work->indices = pl_take<int32_t>(layout, 2 * problem->factors);
    system.pixels = work->pixels = pl_layout_take(layout, problem->factors * PL_PIXEL_SIZE, real);
    if (problem->poses.fixed)
        system.fixed_cameras = work->fixed_cameras = pl_take<bool>(layout, problem->poses.count);
    if (problem->points.fixed)
        system.fixed_points = work->fixed_points = pl_take<bool>(layout, problem->points.count);
    if (system.loss.kind != PL_LOSS_SQUARED) {
        system.point_weights = reinterpret_cast<double *>(work->indices); /* spent by then */
        system.camera_weights = pl_take<double>(layout, problem->factors);
    }
    pl_scene_trial_lay_out(&work->trial, system.index, layout);
    pl_schur_step_lay_out(&work->tuned, layout);
}

static pl_status upload_and_index(pl_context *context, pl_scene_pattern pattern, adjustment *work)
{
    const pl_nonlinear *problem = work->problem;
    const pl_variables &poses = problem->poses, &points = problem->points;
    size_t index_bytes = problem->factors * sizeof(int32_t);
    const pl_copy copies[] = {
        {work->indices, problem->first, index_bytes},
        {work->indices + problem->factors, problem->second, index_bytes},
        {work->pixels, problem->measurements, bytes_of(problem, problem->factors, PL_PIXEL_SIZE)},
        {work->current.cameras, poses.values, bytes_of(problem, poses.count, PL_CAMERA_SIZE)},
        {work->current.points, points.values, bytes_of(problem, points.count, PL_POINT_SIZE)},
        {work->fixed_cameras, poses.fixed, poses.fixed ? (size_t)poses.count : 0},
        {work->fixed_points, points.fixed, points.fixed ? (size_t)points.count : 0},
    };
    PL_GPU_TRY(
        pl_transfer(context, &work->staging, cudaMemcpyHostToDevice, copies, std::size(copies)));
    pattern.camera_index = work->indices;
    pattern.point_index = work->indices + problem->factors;
    return pl_schur_step_build(&work->tuned.step, &pattern);
}

static pl_status start(void *self, double *cost)
{
    adjustment *work = static_cast<adjustment *>(self);
    pl_lm_trial still;
    PL_GPU_TRY(
        pl_scene_trial_evaluate(work->tuned.step, work->trial, 0, work->current, {}, &still));
    *cost = still.cost;
    return PL_OK;
}

static pl_status try_step(void *self, pl_damping damping, const pl_pcg_options *options,
                          pl_lm_trial *trial)
{
    adjustment *work = static_cast<adjustment *>(self);
    pl_schur_step &step = work->tuned.step;
    pl_scene_values values = {work->current.cameras, work->current.points, work->pixels};
    if (!std::exchange(work->loaded, true))
        PL_GPU_TRY(pl_schur_system_load(step.context, &step.system, &values));
    PL_GPU_TRY(pl_schur_system_eliminate(step.context, &step.system, damping));
    bool brief = work->most_iterations < pl_tuned_step_break_even(&work->tuned);
    PL_GPU_TRY(pl_tuned_step_solve(&work->tuned, options, brief));
    PL_GPU_TRY(step.method.move_points(&step, step.pcg.solution));
    PL_GPU_TRY(pl_scene_trial_evaluate(step, work->trial, 1, work->current, work->moved, trial));
    work->most_iterations = std::max(work->most_iterations, trial->iterations);
    return PL_OK;
}

static void accept(void *self)
{
    adjustment *work = static_cast<adjustment *>(self);
    std::swap(work->current, work->moved);
    work->loaded = false;
}

static pl_status try_further(void *self, double factor, double *cost)
{
    adjustment *work = static_cast<adjustment *>(self);
    pl_lm_trial trial;
    PL_GPU_TRY(pl_scene_trial_evaluate(work->tuned.step, work->trial, factor, work->current,
                                       work->moved, &trial));
    *cost = trial.cost;
    return PL_OK;
}

static pl_status finish(void *self)
{
    adjustment *work = static_cast<adjustment *>(self);
    const pl_nonlinear *problem = work->problem;
    const pl_variables &poses = problem->poses, &points = problem->points;
    const pl_copy copies[] = {
        {poses.values, work->current.cameras, bytes_of(problem, poses.count, PL_CAMERA_SIZE)},
        {points.values, work->current.points, bytes_of(problem, points.count, PL_POINT_SIZE)},
    };
    return pl_transfer(work->tuned.step.context, &work->staging, cudaMemcpyDeviceToHost, copies,
                       std::size(copies));
}

static pl_status adjust(pl_context *context, const pl_optimize_options *options, adjustment *work,
                        pl_summary *summary)
{
    const pl_nonlinear *problem = work->problem;
    pl_scene_pattern pattern = {problem->precision,
                                problem->poses.count,
                                problem->points.count,
                                problem->factors,
                                nullptr,
                                nullptr};
    pl_schur_method method;
    PL_GPU_TRY(pl_tuned_step_method(context, &method));
    PL_GPU_TRY(pl_schur_step_size(context, &pattern, method, &work->tuned.step));
    work->tuned.step.system.loss = options->loss;
    PL_GPU_TRY(pl_workspace_create(context, lay_out, work, &work->memory));
    PL_GPU_TRY(upload_and_index(context, pattern, work));
    pl_lm_backend backend = {work, start, try_step, accept, finish, try_further, nullptr};
    return pl_lm_minimize(&backend, problem, options, summary);
}

pl_status pl_tuned_optimize_bal(pl_context *context, const pl_nonlinear *problem,
                                const pl_optimize_options *options, pl_summary *summary)
{
    adjustment work = {};
    work.problem = problem;
    work.most_iterations = USUAL_ITERATIONS;
    pl_status status = adjust(context, options, &work, summary);

    cudaStreamSynchronize(pl_stream(context)); /* after a fault, kernels may still be running */
    pl_staging_destroy(&work.staging);
    pl_gpu_pcg_destroy(&work.tuned.step.pcg);
    pl_release(context, work.memory);
    return status;
}
