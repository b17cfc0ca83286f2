/* Damped steps for a BAL scene with a loss and fixed variables. */
#include "reference/stepper.h"

#include "common/memory.h"
#include "reference/complement.h"
#include "reference/cost.h"
#include "reference/scene.h"

#include <stdlib.h>

/* Closer steps reach the same cost, with twice the iterations. */
static const pl_pcg_options without_cholmod = {0.1, 100, INFINITY, PL_PRECONDITION_BLOCK_JACOBI};

typedef struct stepper {
    pl_reduced *system;
    pl_complement *complement;
} stepper;

static void *create(const pl_graph *graph)
{
    stepper *self = PL_NEW(stepper, 1);
    pl_scene scene = pl_reference_scene_of(graph);
    self->system = pl_reduced_create(&scene);
    self->complement = pl_complement_create(self->system);
    return self;
}

static void scale(int size, double *values, double factor)
{
    for (int i = 0; i < size; i++)
        values[i] *= factor;
}

static void linearize(void *object, const pl_graph *graph, pl_loss loss)
{
    pl_reduced *system = ((stepper *)object)->system;
    pl_scene scene = pl_reference_scene_of(graph);
    pl_reduced_linearize(system, &scene); /* what is not finite fails the solve */
    if (loss.kind == PL_LOSS_SQUARED && !graph->group[PL_POSES].fixed &&
        !graph->group[PL_POINTS].fixed)
        return;
#pragma omp parallel for if (system->parallel)
    for (int64_t v = 0; v < system->views; v++) {
        pl_linear_view *view = &system->view[v];
        double *r = view->residual;
        double root = sqrt(pl_reference_loss_weight(loss, r[0] * r[0] + r[1] * r[1]));
        bool camera_fixed = pl_is_fixed(graph, PL_POSES, system->camera_of[v]);
        bool point_fixed = pl_is_fixed(graph, PL_POINTS, system->point_of[v]);
        for (int row = 0; row < PL_PIXEL_SIZE; row++) {
            r[row] *= root;
            scale(PL_CAMERA_SIZE, view->by_camera[row], camera_fixed ? 0 : root);
            scale(PL_POINT_SIZE, view->by_point[row], point_fixed ? 0 : root);
        }
    }
    pl_reduced_sum_diagonal(system);
}

static double model_gain(const pl_reduced *system, const double *step)
{
    pl_extended sum = 0;
#pragma omp parallel for reduction(+ : sum) if (system->parallel)
    for (int64_t v = 0; v < system->views; v++)
        for (int row = 0; row < PL_PIXEL_SIZE; row++) {
            pl_extended change = pl_reduced_row(system, v, row, step).value;
            sum -= change * (system->view[v].residual[row] + change / 2);
        }
    return (double)sum;
}

static pl_status iterate(pl_reduced *system, double *step)
{
    pl_outcome outcome;
    pl_status status = pl_reduced_iterate(system, &without_cholmod, step, &outcome);
    return status == PL_NOT_CONVERGED ? PL_OK : status;
}

static bool solve(void *object, double lambda, double *step, double *predicted)
{
    stepper *self = object;
    pl_status status = pl_reduced_damp(self->system, (pl_damping){PL_DAMP_DIAGONAL, lambda});
    if (status == PL_OK && self->complement)
        status = pl_complement_factorize(self->complement);
    if (status == PL_OK)
        status = self->complement ? pl_complement_solve(self->complement, 0, step)
                                  : iterate(self->system, step);
    *predicted = model_gain(self->system, step);
    return status == PL_OK;
}

static void destroy(void *object)
{
    stepper *self = object;
    pl_complement_destroy(self->complement);
    pl_reduced_destroy(self->system);
    free(self);
}

const pl_stepper pl_scene_stepper = {create, linearize, solve, destroy};
