/* The parts of a Schur step round the product: set-up, PCG, back-substitution and the outcome. */
#include "solvers/gpu/schur_step.cuh"

#include <algorithm>
#include <stdlib.h>

pl_status pl_schur_step_size(pl_context *context, const pl_scene_pattern *pattern,
                             pl_schur_method method, pl_schur_step *step)
{
    step->context = context;
    step->method = method;
    step->system.precision = pattern->precision;
    return pl_scene_index_size(context, pattern, &step->system.index);
}

void pl_schur_step_lay_out(void *self, pl_layout *layout)
{
    pl_schur_step *step = static_cast<pl_schur_step *>(self);
    pl_scene_index *index = &step->system.index;
    pl_scene_index_lay_out(index, layout);
    pl_layout while_building = *layout;
    step->scratch = pl_take<char>(&while_building, (int64_t)pl_scene_index_scratch_bytes(index));
    pl_schur_system_lay_out(&step->system, layout);
    pl_gpu_pcg_lay_out(&step->pcg, (int64_t)index->cameras * PL_CAMERA_SIZE, layout);
    step->method.lay_out(self, layout);
    layout->bytes = std::max(layout->bytes, while_building.bytes);
}

pl_status pl_schur_step_build(pl_schur_step *step, const pl_scene_pattern *pattern)
{
    step->pcg.matrix.apply = step->method.multiply;
    step->pcg.matrix.self = step;
    step->pcg.jacobi = {PL_CAMERA_SIZE, step->system.inverse_blocks, nullptr};
    return pl_scene_index_build(step->context, pattern, step->scratch, &step->system.index);
}

pl_status pl_schur_step_create(pl_context *context, const pl_scene_pattern *pattern,
                               pl_schur_method method, size_t bytes, void **self)
{
    pl_schur_step *step = static_cast<pl_schur_step *>(*self = calloc(1, bytes));
    if (!step)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for a Schur plan");
    PL_GPU_TRY(pl_schur_step_size(context, pattern, method, step));
    PL_GPU_TRY(pl_report_create(context, &step->report));

    PL_GPU_TRY(pl_workspace_create(context, pl_schur_step_lay_out, step, &step->memory));
    return pl_schur_step_build(step, pattern);
}

pl_status pl_schur_step_set_values(void *self, const pl_scene_values *values)
{
    pl_schur_step *step = static_cast<pl_schur_step *>(self);
    return pl_schur_system_load(step->context, &step->system, values);
}

/* The first unknown, from 1, of the first block without a factor. Points are eliminated first. */
static __device__ int64_t bad_pivot(const pl_schur_system &system)
{
    const pl_elimination_outcome &outcome = *system.outcome;
    if (!outcome.inverted_point)
        return (int64_t)~outcome.inverted_camera * PL_CAMERA_SIZE + 1;
    return (int64_t)system.index.cameras * PL_CAMERA_SIZE +
           (int64_t)~outcome.inverted_point * PL_POINT_SIZE + 1;
}

static __device__ void report_status(const pl_schur_system &system, pl_status status,
                                     pl_report *report)
{
    if (status != PL_OK)
        pl_report_failure(report, status,
                          status == PL_NOT_POSITIVE_DEFINITE ? bad_pivot(system) : 0);
}

static __global__ void report_fault(pl_schur_system system, pl_report *report)
{
    report_status(system, (pl_status)system.outcome->fault, report);
}

pl_status pl_schur_step_set_damping(void *self, pl_damping damping)
{
    pl_schur_step *step = static_cast<pl_schur_step *>(self);
    PL_GPU_TRY(pl_schur_system_eliminate(step->context, &step->system, damping));
    return pl_launch(step->context, report_fault, {1, 1}, step->system, step->report);
}

/* Thread i writes entry i of the step, with the points counted in our order. */
static __global__ void write_step(pl_schur_system system, const double *solution,
                                  const pl_pcg_scalars *scalars, double tolerance, void *out,
                                  pl_report *report)
{
    int64_t i = pl_thread_index();
    int64_t size = (int64_t)system.index.cameras * PL_CAMERA_SIZE;
    int64_t point = (i - size) / PL_POINT_SIZE;
    double value = 0;
    if (i < size) {
        value = pl_rounded(system.precision, solution[i]);
        pl_store_real(system.precision, out, i, value);
    } else if (point < system.index.points) {
        int axis = (int)((i - size) % PL_POINT_SIZE);
        int64_t place = size + (int64_t)system.index.callers_point[point] * PL_POINT_SIZE + axis;
        value = pl_rounded(system.precision, pl_point_step(system, point, axis));
        pl_store_real(system.precision, out, place, value);
    }
    if (i != 0 && isfinite(value))
        return;

    pl_status status = pl_schur_status(system, scalars);
    if (i == 0) {
        report->outcome.iterations = scalars->progress.iterations;
        double residual = scalars->progress.residual;
        if (isfinite(value))
            status = pl_admit_loss(~system.outcome->inverted_loss, tolerance, status, &residual);
        report->outcome.residual = residual;
    }
    report_status(system, status == PL_OK && !isfinite(value) ? PL_NOT_FINITE : status, report);
}

pl_status pl_schur_step_finish(pl_schur_step *step, double tolerance, void *out)
{
    const pl_gpu_pcg &pcg = step->pcg;
    int64_t entries = pcg.size + (int64_t)step->system.index.points * PL_POINT_SIZE;
    PL_GPU_TRY(step->method.move_points(step, pcg.solution));
    return pl_launch_each(step->context, write_step, max(entries, (int64_t)1), step->system,
                          pcg.solution, pcg.scalars, tolerance, out, step->report);
}

pl_status pl_schur_step_solve(void *self, const pl_pcg_options *options, void *out)
{
    pl_schur_step *step = static_cast<pl_schur_step *>(self);
    PL_GPU_TRY(pl_gpu_pcg_solve(step->context, &step->pcg, options, step->system.rhs));
    return pl_schur_step_finish(step, options->tolerance, out);
}

static __global__ void convert(int64_t count, pl_precision from, const void *in, pl_precision to,
                               void *out)
{
    int64_t i = pl_thread_index();
    if (i < count)
        pl_store_real(to, out, i, pl_load_real(from, in, i));
}

pl_status pl_schur_step_apply(void *self, pl_schur_part part, const void *in, void *out)
{
    pl_schur_step *step = static_cast<pl_schur_step *>(self);
    pl_context *context = step->context;
    const pl_gpu_pcg &pcg = step->pcg;
    pl_precision precision = step->system.precision;
    if (part != PL_SCHUR_RHS)
        PL_GPU_TRY(pl_launch_each(context, convert, pcg.size, pcg.size, precision, in, PL_F64,
                                  pcg.direction));
    if (part == PL_SCHUR_PRODUCT)
        PL_GPU_TRY(step->method.multiply(self, pcg.direction, pcg.product));
    if (part == PL_SCHUR_PRECONDITIONER)
        PL_GPU_TRY(pl_gpu_pcg_apply_jacobi(context, &pcg, pcg.direction, pcg.product));
    const double *result = part == PL_SCHUR_RHS ? step->system.rhs : pcg.product;
    return pl_launch_each(context, convert, pcg.size, pcg.size, PL_F64, result, precision, out);
}

pl_status pl_schur_step_wait(void *self, pl_outcome *outcome)
{
    pl_schur_step *step = static_cast<pl_schur_step *>(self);
    return pl_gpu_wait(step->context, step->report, outcome);
}

void pl_schur_step_destroy(void *self)
{
    pl_schur_step *step = static_cast<pl_schur_step *>(self);
    pl_gpu_pcg_destroy(&step->pcg);
    pl_report_destroy(step->context, step->report);
    pl_release(step->context, step->memory);
    free(step);
}
