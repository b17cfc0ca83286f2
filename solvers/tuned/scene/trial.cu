/* Moves the cameras, then moves and evaluates the points in one pass, then adds up.
 *
 * Twice the predicted gain is step' (lambda D step - g). With the points eliminated, -step' g is
 * x'b plus each point's g' V^-1 g, so the cameras' own gradient is not needed. */
#include "solvers/tuned/scene/trial.cuh"

constexpr int SUM_BLOCK = 1024;

void pl_scene_trial_lay_out(pl_scene_trial *trial, const pl_scene_index &index, pl_layout *layout)
{
    /* A point has at most one lane more than it has observations, and classes are padded. */
    int64_t most_threads = (int64_t)index.points + index.observations + PL_TRACK_CLASSES * PL_WARP;
    trial->frames = pl_take<pl_frame>(layout, index.cameras);
    trial->sums = pl_take<double2>(layout, index.cameras + pl_ceil_div(most_threads, PL_BLOCK));
    trial->result = pl_take<pl_lm_trial>(layout, 1);
}

/* Returns the moved value as it is stored. Adding a zero could change the sign of another. */
static __device__ double move(pl_precision precision, const void *from, void *to, int64_t i,
                              double step, bool stores)
{
    double value = pl_load_real(precision, from, i);
    value = step == 0 ? value : value + step;
    if (stores)
        pl_store_real(precision, to, i, value);
    return pl_rounded(precision, value);
}

/* A variable that nothing observes must still spoil the cost if it is not finite. */
static __device__ double spoiler(double value)
{
    return isfinite(value) ? 0 : NAN;
}

/* A thread owns a camera. */
static __global__ void try_cameras(pl_schur_system system, pl_scene_trial trial, const double *x,
                                   double factor, const void *from, void *to)
{
    int64_t index = pl_thread_index();
    if (index >= system.index.cameras)
        return;
    double camera[PL_CAMERA_SIZE];
    double2 sum = {0, 0};
#pragma unroll
    for (int j = 0; j < PL_CAMERA_SIZE; j++) {
        int64_t i = index * PL_CAMERA_SIZE + j;
        double step = to ? factor * x[i] : 0;
        camera[j] = move(system.precision, from, to, i, step, to);
        sum.x += spoiler(camera[j]);
        sum.y += to ? step * (system.rhs[i] + system.damping[i] * step) : 0;
    }
    pl_frame frame = {};
    pl_camera_frame(camera, frame.values);
    trial.frames[index] = frame;
    trial.sums[index] = sum;
}

/* Each point's lanes all move it, and share out its observations. */
static __global__ void try_points(pl_schur_system system, pl_scene_trial trial, double factor,
                                  const void *from, void *to)
{
    const pl_grouping &tracks = system.index.by_point;
    pl_track_share share = pl_share_track(system.index);
    int64_t first = (int64_t)system.index.callers_point[share.point] * PL_POINT_SIZE;
    bool counts = to && share.leads;
    double position[PL_POINT_SIZE];
    double cost = 0;
    double gain = counts ? system.terms[share.point].gain : 0;
#pragma unroll
    for (int i = 0; i < PL_POINT_SIZE; i++) {
        double step = to ? factor * pl_point_step(system, share.point, i) : 0;
        position[i] = move(system.precision, from, to, first + i, step, counts);
        cost += spoiler(position[i]);
        gain += counts ? system.terms[share.point].damping[i] * step * step : 0;
    }
    for (int32_t k = share.begin; k < share.end; k += share.lanes) {
        pl_frame frame = trial.frames[tracks.other[k]];
        double pixel[2], residual[2];
        pl_load_pixel(system, tracks.observation[k], pixel);
        pl_camera_residual(frame.values, position, pixel, residual);
        cost += pl_loss_value(system.loss, residual[0] * residual[0] + residual[1] * residual[1]);
    }
    double2 sum = {pl_block_sum(cost), pl_block_sum(gain)};
    if (threadIdx.x == 0)
        trial.sums[system.index.cameras + blockIdx.x] = sum;
}

static __global__ void add_up(pl_schur_system system, pl_scene_trial trial, int64_t count,
                              const pl_pcg_scalars *scalars)
{
    double cost = 0;
    double gain = 0;
    for (int64_t i = threadIdx.x; i < count; i += SUM_BLOCK) {
        cost += trial.sums[i].x;
        gain += trial.sums[i].y;
    }
    pl_lm_trial result = {PL_OK, 0, pl_block_sum(cost) / 2, pl_block_sum(gain) / 2};
    if (scalars) {
        result.status = pl_schur_status(system, scalars);
        result.iterations = scalars->progress.iterations;
    }
    if (threadIdx.x == 0)
        *trial.result = result;
}

pl_status pl_scene_trial_evaluate(const pl_schur_step &step, const pl_scene_trial &trial,
                                  double factor, pl_scene_variables from, pl_scene_variables to,
                                  pl_lm_trial *result)
{
    pl_context *context = step.context;
    const pl_scene_index &index = step.system.index;
    int64_t blocks = pl_ceil_div(index.point_threads, PL_BLOCK);
    PL_GPU_TRY(pl_launch(context, try_cameras, {pl_ceil_div(index.cameras, PL_WARP), PL_WARP},
                         step.system, trial, step.pcg.solution, factor, from.cameras, to.cameras));
    PL_GPU_TRY(pl_launch(context, try_points, {blocks, PL_BLOCK}, step.system, trial, factor,
                         from.points, to.points));
    PL_GPU_TRY(pl_launch(context, add_up, {1, SUM_BLOCK}, step.system, trial,
                         index.cameras + blocks, to.cameras ? step.pcg.scalars : nullptr));
    return pl_read_back(context, result, trial.result, 1);
}
