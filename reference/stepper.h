/* The linear half of the reference's Levenberg-Marquardt: exact damped steps, by CHOLMOD. */
#ifndef PL_REFERENCE_STEPPER_H
#define PL_REFERENCE_STEPPER_H

#include "common/graph.h"

/* A step lists the poses, then the points, then the lenses. */
typedef struct pl_stepper {
    void *(*create)(const pl_graph *graph);
    void (*linearize)(void *self, const pl_graph *graph, pl_loss loss);
    /* False if it fails. *predicted is what the linear model gains. */
    bool (*solve)(void *self, double lambda, double *step, double *predicted);
    void (*destroy)(void *self);
} pl_stepper;

/* For BAL scenes: on the Schur complement, or by PCG where that is too large to factorise. */
extern const pl_stepper pl_scene_stepper;

/* For the other models: on the whole of J'WJ. */
extern const pl_stepper pl_normal_stepper;

#endif
