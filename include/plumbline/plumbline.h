/* libplumbline: linear solvers for least squares.
 *
 * A context binds a solver to a stream. A plan holds one structure; give it values, solve, and call
 * pl_wait for the numerical outcome. Outputs are valid after pl_wait. The caller owns every array:
 * a pattern must outlive its plan, and values must stay unchanged until they are replaced.
 * An output must not overlap an input, and an array with no elements may be NULL.
 *
 * Patterns in host memory are validated. Patterns in device memory are trusted: an index out of
 * range there is undefined behaviour. A size or count past 2^31 - 1 is PL_UNSUPPORTED.
 * The library never prints, exits or aborts. */
#ifndef PLUMBLINE_H
#define PLUMBLINE_H

#include <plumbline/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* "cpu" and, in a build with CUDA, "tuned", "vendor" and "bare". Ended by NULL. */
const pl_solver *const *pl_solvers(void);

/* NULL if this build has no such solver. */
const pl_solver *pl_find_solver(const char *name);

/* All zero means host arrays, the default stream and the device's own allocator. */
typedef struct pl_context_options {
    pl_memory arrays; /* where the caller's arrays are; host arrays are copied for a GPU solver */
    void *stream;
    pl_allocator allocator;
    const char *const *settings; /* "key=value", ended by NULL; must outlive the context */
} pl_context_options;

/* options may be NULL. After a failure, *context (unless NULL) holds the message; destroy it. */
pl_status pl_context_create(const pl_solver *solver, const pl_context_options *options,
                            pl_context **context);

/* Accepts NULL. Destroy the context's plans first. */
void pl_context_destroy(pl_context *context);

/* Why the last failing call on this context or its plans failed. Accepts NULL. */
const char *pl_message(const pl_context *context);

typedef struct pl_plan pl_plan;

/* Waits for the plan's work and returns its numerical outcome. outcome may be NULL. */
pl_status pl_wait(pl_plan *plan, pl_outcome *outcome);

/* Accepts NULL, which is what a failed create leaves. */
void pl_plan_destroy(pl_plan *plan);

/* Dense systems: factorise once, solve many times. If the first pl_wait after a factorisation
 * reports a failure, solving with it is misuse; so wait before solving with a b that may not be
 * finite, if the factors are to outlast it. */
pl_status pl_cholesky_create(pl_context *context, const pl_dense_shape *shape, pl_plan **plan);
pl_status pl_qr_create(pl_context *context, const pl_dense_shape *shape, pl_plan **plan);
pl_status pl_factorize(pl_plan *plan, void *a, int64_t lda);
pl_status pl_solve(pl_plan *plan, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx);

/* Sparse products: y += A x, y += A' x or y += A' A x. */
pl_status pl_spmv_create(pl_context *context, const pl_sparse_pattern *pattern, pl_plan **plan);
pl_status pl_spmv_t_create(pl_context *context, const pl_sparse_pattern *pattern, pl_plan **plan);
pl_status pl_normal_create(pl_context *context, const pl_sparse_pattern *pattern, pl_plan **plan);
pl_status pl_set_values(pl_plan *plan, const void *values);
pl_status pl_multiply(pl_plan *plan, const void *x, void *y, pl_update update);

/* Tolerance 1e-8 (f32: 1e-4), and limits that a converging solve does not meet. */
pl_pcg_options pl_pcg_defaults(pl_precision precision);

/* One damped Gauss-Newton step of bundle adjustment. Set values, then damping, then solve; damping
 * can be changed without new values. The step has 9 numbers a camera, then 3 a point. NULL
 * options are the defaults. */
pl_status pl_schur_create(pl_context *context, const pl_scene_pattern *pattern, pl_plan **plan);
pl_status pl_set_scene(pl_plan *plan, const pl_scene_values *values);
pl_status pl_set_damping(pl_plan *plan, pl_damping damping);
pl_status pl_schur_solve(pl_plan *plan, const pl_pcg_options *options, void *step);
pl_status pl_schur_apply(pl_plan *plan, pl_schur_part part, const void *in, void *out);

/* The same step for any block Jacobian: pl_set_jacobian takes the place of pl_set_scene. The
 * variables after the first `kept` are eliminated, and no factor may have two of those. Keep them
 * all for a problem with no such variables, such as a pose graph. */
pl_status pl_block_schur_create(pl_context *context, const pl_jacobian_pattern *pattern,
                                int64_t kept, pl_plan **plan);
pl_status pl_set_jacobian(pl_plan *plan, const pl_jacobian_values *values);

/* The Hessian and gradient of a block Jacobian. Call pl_set_jacobian, then pl_set_damping if H is
 * to be damped. The upper triangle comes as compressed columns with sorted rows, as CHOLMOD takes
 * it: cols + 1 offsets, then *nonzeros rows and values. options, nonzeros, values and gradient may
 * each be NULL. */
pl_status pl_hessian_create(pl_context *context, const pl_jacobian_pattern *pattern,
                            const pl_hessian_options *options, int64_t *nonzeros, pl_plan **plan);
pl_status pl_hessian_pattern(pl_plan *plan, void *column_start, void *row);
pl_status pl_hessian_values(pl_plan *plan, void *values, void *gradient);

/* Conjugate gradients for a sparse symmetric positive definite matrix with square blocks and both
 * triangles stored. Call pl_set_values first. NULL options are the defaults. */
pl_status pl_pcg_create(pl_context *context, const pl_sparse_pattern *pattern, pl_plan **plan);
pl_status pl_pcg_solve(pl_plan *plan, const pl_pcg_options *options, const void *b, void *x);

/* No loss, tolerance 1e-6, at most 500 steps. */
pl_optimize_options pl_optimize_defaults(void);

/* Minimises by Levenberg-Marquardt, and returns when it is done. The variables hold the best point
 * so far after PL_OK, PL_NOT_CONVERGED (max_steps came first) and PL_STOPPED; after anything else
 * they are untouched. options and summary may be NULL. */
pl_status pl_optimize(pl_context *context, const pl_nonlinear *problem,
                      const pl_optimize_options *options, pl_summary *summary);

#ifdef __cplusplus
}
#endif
#endif
