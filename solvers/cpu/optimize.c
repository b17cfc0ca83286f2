/* Levenberg-Marquardt for BAL scenes on the CPU, over this solver's Schur step. */
#include "solvers/blocks/operations.h"
#include "solvers/cpu/cpu.h"
#include "solvers/cpu/scene_system.h"
#include "solvers/shared/camera.h"
#include "solvers/shared/lm.h"
#include "solvers/shared/loss.h"
#include "solvers/shared/reals.h"

enum { COST, PREDICTED, TOTALS };

/* A point of the search holds the cameras, then the points, as a step does. */
typedef struct search {
    const pl_nonlinear *problem;
    pl_workspace workspace;
    void *schur;
    pl_scene_system *system;
    int64_t reduced, unknowns;
    double *current, *trial, *step, *frames, *totals;
    const double *pixels;
    bool linearized;
} search;

/* What the linear model of one observation gains by the step. */
PL_CPU_INLINE double model_gain(const search *self, int64_t i, int64_t point)
{
    const pl_scene_system *system = self->system;
    const pl_observation_rows *rows = &system->rows[i];
    const double *camera_step = self->step + (int64_t)system->camera[i] * PL_CAMERA_SIZE;
    const double *point_step = self->step + self->reduced + point * PL_POINT_SIZE;
    double gain = 0;
    for (int k = 0; k < PL_PIXEL_SIZE; k++) {
        double change = pl_dot3(rows->by_point + k * PL_POINT_SIZE, point_step);
        for (int j = 0; j < PL_CAMERA_SIZE; j++)
            change += rows->by_camera[k * PL_CAMERA_SIZE + j] * camera_step[j];
        gain -= change * (system->residuals[i * PL_PIXEL_SIZE + k] + change / 2);
    }
    return gain;
}

PL_CPU_KERNEL static void sum_trial(const pl_scene_system *system, const void *input, int64_t first,
                                    int64_t last, double *sums)
{
    const search *self = input;
    for (int64_t point = first; point < last; point++)
        for (int64_t i = system->point_start[point]; i < system->point_start[point + 1]; i++) {
            int64_t camera = system->camera[i];
            double r[PL_PIXEL_SIZE];
            pl_camera_residual(self->frames + camera * PL_FRAME_SIZE,
                               self->trial + self->reduced + point * PL_POINT_SIZE,
                               self->pixels + (int64_t)system->source[i] * PL_PIXEL_SIZE, r);
            double *sum = sums + camera * TOTALS;
            sum[COST] += pl_loss_value(system->loss, r[0] * r[0] + r[1] * r[1]) / 2;
            if (self->linearized)
                sum[PREDICTED] += model_gain(self, i, point);
        }
}

static void evaluate_trial(search *self, pl_lm_trial *trial)
{
    for (int64_t i = 0; i < self->system->cameras; i++)
        pl_camera_frame(self->trial + i * PL_CAMERA_SIZE, self->frames + i * PL_FRAME_SIZE);
    pl_scene_system_sum(self->system, sum_trial, self, TOTALS, self->totals);
    for (int64_t i = 0; i < self->system->cameras; i++) {
        trial->cost += self->totals[i * TOTALS + COST];
        trial->predicted += self->totals[i * TOTALS + PREDICTED];
    }
}

static void accept(void *object)
{
    search *self = object;
    double *former = self->current;
    self->current = self->trial;
    self->trial = former;
    self->linearized = false;
}

static pl_status start(void *object, double *cost)
{
    search *self = object;
    const pl_nonlinear *problem = self->problem;
    bool finite =
        pl_widen_reals(problem->precision, problem->poses.values, 0, self->reduced, self->trial) &&
        pl_widen_reals(problem->precision, problem->points.values, 0,
                       self->unknowns - self->reduced, self->trial + self->reduced);
    pl_lm_trial trial = {.cost = finite ? 0 : NAN};
    if (finite)
        evaluate_trial(self, &trial);
    accept(self);
    *cost = trial.cost;
    return PL_OK;
}

static pl_status try_step(void *object, pl_damping damping, const pl_pcg_options *options,
                          pl_lm_trial *trial)
{
    search *self = object;
    pl_scene_values values = {self->current, self->current + self->reduced, self->pixels};
    pl_outcome outcome = {0};
    if (!self->linearized)
        pl_cpu_schur.set_values(self->schur, &values);
    self->linearized = true;
    pl_cpu_schur.set_damping(self->schur, damping);
    pl_cpu_schur.solve(self->schur, options, self->step);
    trial->status = pl_cpu_schur.wait(self->schur, &outcome);
    trial->iterations = outcome.iterations;
    if (trial->status != PL_OK && trial->status != PL_NOT_CONVERGED)
        return PL_OK;
    for (int64_t i = 0; i < self->unknowns; i++)
        self->trial[i] = self->current[i] + self->step[i];
    evaluate_trial(self, trial);
    return PL_OK;
}

static pl_status try_further(void *object, double factor, double *cost)
{
    search *self = object;
    pl_lm_trial trial = {0};
    for (int64_t i = 0; i < self->unknowns; i++)
        self->trial[i] = self->current[i] + factor * self->step[i];
    evaluate_trial(self, &trial);
    *cost = trial.cost;
    return PL_OK;
}

static pl_status try_rounded(void *object, double *cost)
{
    search *self = object;
    pl_lm_trial trial = {0};
    for (int64_t i = 0; i < self->unknowns; i++)
        self->trial[i] = pl_rounded(PL_F32, self->current[i]);
    evaluate_trial(self, &trial);
    *cost = trial.cost;
    return PL_OK;
}

static pl_status finish(void *object)
{
    search *self = object;
    const pl_nonlinear *problem = self->problem;
    pl_narrow_reals(problem->precision, self->current, self->reduced, problem->poses.values, 0);
    pl_narrow_reals(problem->precision, self->current + self->reduced,
                    self->unknowns - self->reduced, problem->points.values, 0);
    return PL_OK;
}

static double *take_doubles(search *self, int64_t count)
{
    return pl_workspace_take(&self->workspace, count, sizeof(double));
}

static pl_status create(search *self, pl_context *context, pl_loss loss)
{
    const pl_nonlinear *problem = self->problem;
    pl_scene_pattern pattern = {PL_F64,           problem->poses.count, problem->points.count,
                                problem->factors, problem->first,       problem->second};
    pl_status status = pl_cpu_schur.create(context, &pattern, &self->schur);
    if (status != PL_OK)
        return status;
    self->system = pl_cpu_schur_system(self->schur);
    self->system->loss = loss;
    self->system->fixed_cameras = problem->poses.fixed;
    self->system->fixed_points = problem->points.fixed;

    self->reduced = pattern.cameras * PL_CAMERA_SIZE;
    self->unknowns = self->reduced + pattern.points * PL_POINT_SIZE;
    self->current = take_doubles(self, self->unknowns);
    self->trial = take_doubles(self, self->unknowns);
    self->step = take_doubles(self, self->unknowns);
    self->frames = take_doubles(self, pattern.cameras * PL_FRAME_SIZE);
    self->totals = take_doubles(self, pattern.cameras * TOTALS);
    self->pixels = problem->measurements;
    if (problem->precision != PL_F64) {
        int64_t count = pattern.observations * PL_PIXEL_SIZE;
        double *widened = take_doubles(self, count);
        if (widened)
            pl_widen_reals(problem->precision, problem->measurements, 0, count, widened);
        self->pixels = widened;
    }
    return self->workspace.status;
}

pl_status pl_cpu_optimize(pl_context *context, const pl_nonlinear *problem,
                          const pl_optimize_options *options, pl_summary *summary)
{
    if (problem->model != PL_BAL_SCENE)
        return pl_blocks_optimize(context, &pl_host_machine, problem, options, summary);
    search self = {.problem = problem, .workspace = {.context = context}};
    pl_status status = create(&self, context, options->loss);
    pl_lm_backend backend = {&self, start, try_step, accept, finish, try_further, try_rounded};
    if (status == PL_OK)
        status = pl_lm_minimize(&backend, problem, options, summary);
    if (self.schur)
        pl_cpu_schur.destroy(self.schur);
    pl_workspace_release(&self.workspace);
    return status;
}
