/* The Schur step of the cpu solver: conjugate gradients on a scene's reduced system. Where it is
 * affordable the preconditioner is that system's own factor, and one iteration is usually enough.
 */
#include "solvers/cpu/cpu.h"
#include "solvers/cpu/scene_complement.h"
#include "solvers/shared/cancellation.h"
#include "solvers/shared/host_pcg.h"
#include "solvers/shared/reals.h"

typedef struct schur {
    pl_cpu_object object;
    pl_scene_system system;
    pl_scene_complement *complement; /* or NULL */
    pl_pcg_system pcg;
    int64_t unknowns;
    double *right_side, *step;

    bool finite;
    pl_status readiness; /* of the values and damping: every use of a bad system fails again */
    int64_t pivot;
} schur;

static pl_status create(pl_context *context, const pl_scene_pattern *pattern, void **self)
{
    schur *solver = pl_cpu_create(context, sizeof *solver, pattern->precision, self);
    if (!solver)
        return PL_OUT_OF_MEMORY;
    int64_t reduced = pattern->cameras * PL_CAMERA_SIZE;
    solver->unknowns = reduced + pattern->points * PL_POINT_SIZE;
    solver->right_side = pl_cpu_doubles(&solver->object, reduced);
    solver->step = pl_cpu_doubles(&solver->object, solver->unknowns);
    solver->pcg = (pl_pcg_system){
        .size = reduced,
        .matrix = {pl_scene_system_multiply, &solver->system},
        .block_jacobi = {pl_scene_system_precondition, &solver->system},
        .work = pl_cpu_doubles(&solver->object, reduced * PL_PCG_WORK_VECTORS),
    };
    pl_status status = pl_scene_system_create(&solver->object, pattern, &solver->system);
    if (status != PL_OK)
        return status;
    return pl_scene_complement_create(context, &solver->system, &solver->complement);
}

static pl_status set_values(void *self, const pl_scene_values *values)
{
    schur *solver = self;
    solver->finite = pl_scene_system_linearize(&solver->system, solver->object.precision, values);
    return pl_cpu_report(&solver->object, solver->finite ? PL_OK : PL_NOT_FINITE, 0);
}

static pl_status set_damping(void *self, pl_damping damping)
{
    schur *solver = self;
    solver->readiness = solver->finite
                            ? pl_scene_system_damp(&solver->system, damping, &solver->pivot)
                            : PL_NOT_FINITE;
    return pl_cpu_report(&solver->object, solver->readiness, solver->pivot);
}

static pl_linear_map choose_preconditioner(schur *solver, const pl_pcg_options *options)
{
    if (options->preconditioner == PL_PRECONDITION_AUTO && solver->complement &&
        pl_scene_complement_factor(solver->complement, &solver->system))
        return (pl_linear_map){pl_scene_complement_solve, solver->complement};
    return (pl_linear_map){NULL, NULL};
}

static pl_status solve(void *self, const pl_pcg_options *options, void *step)
{
    schur *solver = self;
    if (solver->readiness != PL_OK)
        return pl_cpu_report(&solver->object, solver->readiness, solver->pivot);
    pl_outcome outcome = {0};
    solver->pcg.preconditioner = choose_preconditioner(solver, options);
    pl_scene_system_right_side(&solver->system, solver->right_side);
    pl_status status =
        pl_host_pcg(&solver->pcg, options, solver->right_side, solver->step, &outcome);
    pl_scene_system_back_substitute(&solver->system, solver->step, solver->step + solver->pcg.size);
    if (!pl_narrow_reals(solver->object.precision, solver->step, solver->unknowns, step, 0))
        status = PL_NOT_FINITE;
    status = pl_admit_loss(solver->system.lost_bits, options->tolerance, status, &outcome.residual);
    return pl_cpu_report_outcome(&solver->object, status, outcome);
}

static pl_status apply(void *self, pl_schur_part part, const void *in, void *out)
{
    schur *solver = self;
    pl_precision precision = solver->object.precision;
    if (solver->readiness != PL_OK)
        return pl_cpu_report(&solver->object, solver->readiness, solver->pivot);
    if (part == PL_SCHUR_RHS) {
        pl_scene_system_right_side(&solver->system, solver->step);
    } else {
        pl_linear_map map =
            part == PL_SCHUR_PRODUCT ? solver->pcg.matrix : solver->pcg.block_jacobi;
        pl_widen_reals(precision, in, 0, solver->pcg.size, solver->right_side);
        map.apply(map.self, solver->right_side, solver->step);
    }
    bool finite = pl_narrow_reals(precision, solver->step, solver->pcg.size, out, 0);
    return pl_cpu_report(&solver->object, finite ? PL_OK : PL_NOT_FINITE, 0);
}

static void destroy(void *self)
{
    pl_scene_complement_destroy(((schur *)self)->complement);
    pl_cpu_destroy(self);
}

pl_scene_system *pl_cpu_schur_system(void *self)
{
    return &((schur *)self)->system;
}

const pl_schur_ops pl_cpu_schur = {
    create, set_values, set_damping, solve, apply, pl_cpu_wait, destroy,
};
