/* The Schur step of any GPU solver that can multiply by S. */
#ifndef PL_SOLVERS_GPU_SCHUR_STEP_CUH
#define PL_SOLVERS_GPU_SCHUR_STEP_CUH

#include "solvers/gpu/pcg.h"
#include "solvers/gpu/schur_system.cuh"

/* What a solver brings. Each function gets the solver's object, which starts with the step. */
struct pl_schur_method {
    void (*lay_out)(void *self, pl_layout *layout); /* its own arrays */
    pl_status (*multiply)(void *self, const double *x, double *product);
    pl_status (*move_points)(void *self, const double *x); /* each motion = V^-1 Jp' Jc x */
};

struct pl_schur_step {
    pl_context *context;
    pl_schur_method method;
    pl_schur_system system;
    pl_gpu_pcg pcg;
    void *scratch;     /* for building the index; the other arrays then take its place */
    pl_report *report; /* this and the memory are pl_schur_step_create's */
    void *memory;
};

/* Allocates a zeroed object of `bytes` bytes and does the three stages below. */
pl_status pl_schur_step_create(pl_context *context, const pl_scene_pattern *pattern,
                               pl_schur_method method, size_t bytes, void **self);

/* For a caller with a workspace of its own. Only the last reads the pattern's arrays. */
pl_status pl_schur_step_size(pl_context *context, const pl_scene_pattern *pattern,
                             pl_schur_method method, pl_schur_step *step);
void pl_schur_step_lay_out(void *self, pl_layout *layout);
pl_status pl_schur_step_build(pl_schur_step *step, const pl_scene_pattern *pattern);

/* Back-substitutes pcg.solution, writes the caller's step and reports how pcg.scalars ended. */
pl_status pl_schur_step_finish(pl_schur_step *step, double tolerance, void *out);

/* The numerical outcome of the latest solve. */
__device__ inline pl_status pl_schur_status(const pl_schur_system &system,
                                            const pl_pcg_scalars *scalars)
{
    int fault = system.outcome->fault;
    return fault != PL_OK ? (pl_status)fault : scalars->progress.status;
}

/* These fit pl_schur_ops. */
pl_status pl_schur_step_set_values(void *self, const pl_scene_values *values);
pl_status pl_schur_step_set_damping(void *self, pl_damping damping);
pl_status pl_schur_step_solve(void *self, const pl_pcg_options *options, void *out);
pl_status pl_schur_step_apply(void *self, pl_schur_part part, const void *in, void *out);
pl_status pl_schur_step_wait(void *self, pl_outcome *outcome);
void pl_schur_step_destroy(void *self);

#endif
