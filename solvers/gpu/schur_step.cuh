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
    pl_report *report;
    void *memory;
};

/* Allocates a zeroed object of `bytes` bytes, lays out all its arrays and builds the index. */
pl_status pl_schur_step_create(pl_context *context, const pl_scene_pattern *pattern,
                               pl_schur_method method, size_t bytes, void **self);

/* Back-substitutes pcg.solution, writes the caller's step and reports the outcome: that of PCG,
 * unless a direct method found the solution. */
pl_status pl_schur_step_finish(pl_schur_step *step, bool direct, void *out);

/* These fit pl_schur_ops. */
pl_status pl_schur_step_set_values(void *self, const pl_scene_values *values);
pl_status pl_schur_step_set_damping(void *self, pl_damping damping);
pl_status pl_schur_step_solve(void *self, const pl_pcg_options *options, void *out);
pl_status pl_schur_step_apply(void *self, pl_schur_part part, const void *in, void *out);
pl_status pl_schur_step_wait(void *self, pl_outcome *outcome);
void pl_schur_step_destroy(void *self);

#endif
