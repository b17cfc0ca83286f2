/* The reference's damped step as a solver, so that it is checked and timed like any other. */
#include "reference/schur.h"

#include "common/memory.h"
#include "reference/complement.h"
#include "reference/convert.h"
#include "reference/pending.h"

#include <stdlib.h>

typedef struct schur {
    pl_precision precision;
    pl_scene scene; /* owns its widened values */
    pl_reduced *system;
    pl_complement *complement;
    double *step;
    pl_status linearized, damped; /* a failure of either fails every solve until it is redone */
    bool factorized;
    pl_pending pending;
} schur;

static pl_status create(pl_context *context, const pl_scene_pattern *pattern, void **out)
{
    schur *self = *out = PL_NEW(schur, 1);
    self->precision = pattern->precision;
    self->pending = pl_nothing_pending();
    self->scene = (pl_scene){
        .camera_count = pattern->cameras,
        .point_count = pattern->points,
        .observation_count = pattern->observations,
        .camera_index = (int32_t *)pattern->camera_index,
        .point_index = (int32_t *)pattern->point_index,
        .cameras = pl_zeroed(pattern->cameras, PL_CAMERA_SIZE * sizeof(double)),
        .points = pl_zeroed(pattern->points, PL_POINT_SIZE * sizeof(double)),
        .pixels = pl_zeroed(pattern->observations, PL_PIXEL_SIZE * sizeof(double)),
    };
    self->system = pl_reduced_create(&self->scene);
    self->step = PL_NEW(double, self->system->whole_size);
    self->complement = pl_complement_create(self->system);
    if (!self->complement)
        return pl_fail(context, PL_UNSUPPORTED, "the Schur complement is too large for CHOLMOD");
    return PL_OK;
}

static pl_status set_values(void *object, const pl_scene_values *values)
{
    schur *self = object;
    pl_scene *scene = &self->scene;
    pl_widen_vector(self->precision, values->cameras, PL_CAMERA_SIZE * scene->camera_count,
                    scene->cameras);
    pl_widen_vector(self->precision, values->points, PL_POINT_SIZE * scene->point_count,
                    scene->points);
    pl_widen_vector(self->precision, values->pixels, PL_PIXEL_SIZE * scene->observation_count,
                    scene->pixels);
    self->linearized = pl_reduced_linearize(self->system, scene);
    return pl_pending_keep(&self->pending, self->linearized);
}

static pl_status set_damping(void *object, pl_damping damping)
{
    schur *self = object;
    self->factorized = false;
    self->damped =
        self->linearized == PL_OK ? pl_reduced_damp(self->system, damping) : self->linearized;
    return pl_pending_keep(&self->pending, self->damped);
}

static pl_status solve_directly(schur *self)
{
    pl_status status = self->factorized ? PL_OK : pl_complement_factorize(self->complement);
    self->factorized = status == PL_OK;
    return self->factorized ? pl_complement_solve(self->complement, 0, self->step) : status;
}

static pl_status solve(void *object, const pl_pcg_options *options, void *step)
{
    schur *self = object;
    if (self->damped != PL_OK)
        return pl_pending_keep(&self->pending, self->damped);
    pl_status status =
        options->preconditioner == PL_PRECONDITION_AUTO
            ? solve_directly(self)
            : pl_reduced_iterate(self->system, options, self->step, &self->pending.outcome);
    bool finite = pl_narrow_vector(self->precision, self->step, self->system->whole_size, step);
    return pl_pending_keep(&self->pending, finite || status != PL_OK ? status : PL_NOT_FINITE);
}

static pl_status wait_for(void *object, pl_outcome *outcome)
{
    schur *self = object;
    return pl_pending_take(&self->pending, outcome);
}

static void destroy(void *object)
{
    schur *self = object;
    pl_complement_destroy(self->complement);
    pl_reduced_destroy(self->system);
    free(self->scene.cameras);
    free(self->scene.points);
    free(self->scene.pixels);
    free(self->step);
    free(self);
}

const pl_schur_ops pl_reference_schur = {
    .create = create,
    .set_values = set_values,
    .set_damping = set_damping,
    .solve = solve,
    .wait = wait_for,
    .destroy = destroy,
};
