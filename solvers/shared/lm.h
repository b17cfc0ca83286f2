/* The Levenberg-Marquardt loop of every solver and model. A back end holds a current point and a
 * trial point, and the loop waits for it once a step. */
#ifndef PL_SOLVERS_LM_H
#define PL_SOLVERS_LM_H

#include <plumbline/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pl_lm_trial {
    pl_status status;   /* the numerical outcome of the linear solve; PL_NOT_CONVERGED is usable */
    int64_t iterations; /* of PCG */
    double cost;        /* at the trial point; need not be finite */
    /* What the linear model gains. With g = J'r, it is step' (lambda D step - g) / 2, for an exact
     * step and for any iterate of PCG from zero. */
    double predicted;
} pl_lm_trial;

/* Each function fails only for a fault, never for a numerical reason. */
typedef struct pl_lm_backend {
    void *self;
    /* The cost at the start; not finite if any input is not. */
    pl_status (*start)(void *self, double *cost);
    /* Linearises, if the current point is new; solves (J'J + lambda D) step = -g; makes the trial
     * point, in which fixed variables keep their bits; and evaluates it. */
    pl_status (*try_step)(void *self, pl_damping damping, const pl_pcg_options *options,
                          pl_lm_trial *trial);
    /* Makes the trial point the current one. */
    void (*accept)(void *self);
    /* Writes the current point to the caller's arrays. */
    pl_status (*finish)(void *self);
    /* Optional. After accept: makes the trial point `factor` times that step further on. */
    pl_status (*try_further)(void *self, double factor, double *cost);
    /* For a back end that searches in doubles: makes the trial point the current one as floats. */
    pl_status (*try_rounded)(void *self, double *cost);
} pl_lm_backend;

/* Calls finish if it ends with PL_OK, PL_NOT_CONVERGED or PL_STOPPED, unless the result as floats
 * is worse than the start. */
pl_status pl_lm_minimize(const pl_lm_backend *backend, const pl_nonlinear *problem,
                         const pl_optimize_options *options, pl_summary *summary);

#ifdef __cplusplus
}
#endif
#endif
