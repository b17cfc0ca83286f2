/* The reference's damped step as a solver, so that it is checked and timed like any other. */
#include "reference/schur.h"

#include "common/memory.h"
#include "reference/complement.h"
#include "reference/convert.h"

#include <stdlib.h>

typedef struct schur {
    pl_precision precision;
    pl_scene scene; /* owns its widened values */
    pl_reduced *system;
    pl_complement *complement;
    double *step;
    pl_status linearized, damped; /* a failure of either fails every solve until it is redone */
    bool factorized;
    pl_status status;
    pl_outcome outcome;
} schur;

static pl_status create(pl_context *context, const pl_scene_pattern *pattern, void **out)
{
    schur *self = *out = PL_NEW(schur, 1);
    self->precision = pattern->precision;
    self->outcome.residual = NAN;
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

static void widen(pl_precision precision, const void *from, int64_t count, double *to)
{
    pl_widen(precision, from, count, &(pl_dense){count, 1, to});
}

/* Keeps the first numerical failure for wait, and passes any other on. */
static pl_status defer(schur *self, pl_status status)
{
    if (!pl_status_is_numerical(status))
        return status;
    if (self->status == PL_OK)
        self->status = status;
    return PL_OK;
}

static pl_status set_values(void *object, const pl_scene_values *values)
{
    schur *self = object;
    pl_scene *scene = &self->scene;
    widen(self->precision, values->cameras, PL_CAMERA_SIZE * scene->camera_count, scene->cameras);
    widen(self->precision, values->points, PL_POINT_SIZE * scene->point_count, scene->points);
    widen(self->precision, values->pixels, PL_PIXEL_SIZE * scene->observation_count, scene->pixels);
    self->linearized = pl_reduced_linearize(self->system, scene);
    return defer(self, self->linearized);
}

static pl_status set_damping(void *object, pl_damping damping)
{
    schur *self = object;
    self->factorized = false;
    self->damped =
        self->linearized == PL_OK ? pl_reduced_damp(self->system, damping) : self->linearized;
    return defer(self, self->damped);
}

static pl_status solve_directly(schur *self)
{
    pl_status status = self->factorized ? PL_OK : pl_complement_factorize(self->complement);
    self->factorized = status == PL_OK;
    return self->factorized ? pl_complement_solve(self->complement, 0, self->step) : status;
}

static pl_status solve_iteratively(schur *self, const pl_pcg_options *options)
{
    pl_status status = pl_reduced_factorize_cameras(self->system);
    if (status != PL_OK)
        return status;
    status = pl_reduced_pcg(self->system, options, self->step, &self->outcome);
    pl_reduced_back_substitute(self->system, self->step);
    return status;
}

static pl_status solve(void *object, const pl_pcg_options *options, void *step)
{
    schur *self = object;
    if (self->damped != PL_OK)
        return defer(self, self->damped);
    pl_status status = options->preconditioner == PL_PRECONDITION_AUTO
                           ? solve_directly(self)
                           : solve_iteratively(self, options);
    pl_dense result = {self->system->whole_size, 1, self->step};
    bool finite = pl_narrow(self->precision, &result, step, result.rows);
    return defer(self, finite || status != PL_OK ? status : PL_NOT_FINITE);
}

static pl_status wait_for(void *object, pl_outcome *outcome)
{
    schur *self = object;
    pl_status status = self->status;
    *outcome = self->outcome;
    self->status = PL_OK;
    self->outcome = (pl_outcome){.residual = NAN};
    return status;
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
