/* Conjugate gradients on an engine, with block-Jacobi or the multilevel preconditioner. */
#include "solvers/blocks/iteration.h"

#include "solvers/blocks/jacobi.h"

#include <stdlib.h>

void pl_iteration_offer_matrix(pl_engine *engine, pl_iteration *iteration, pl_block_matrix *matrix,
                               pl_outlook outlook, pl_arena_cursor before_matrix)
{
    iteration->has_multilevel =
        pl_multilevel_may_suit(engine, &matrix->axis, matrix->blocks) &&
        pl_multilevel_create(engine, matrix, outlook, &iteration->multilevel);
    if (!iteration->has_multilevel)
        pl_engine_rewind(engine, &engine->lasting, before_matrix);
}

static void apply_jacobi(void *self, const double *in, double *out)
{
    pl_iteration *iteration = self;
    pl_jacobi_apply(iteration->engine, &iteration->loop.jacobi, in, out);
}

static void apply_multilevel(void *self, const double *in, double *out)
{
    pl_iteration *iteration = self;
    pl_multilevel_apply(iteration->engine, &iteration->multilevel, &iteration->loop.jacobi, in,
                        out);
}

void pl_iteration_create(pl_engine *engine, pl_iteration *iteration, const pl_axis *axis,
                         pl_linear_map matrix)
{
    iteration->engine = engine;
    iteration->b = PL_LASTING(engine, double, axis->size);
    iteration->scale = PL_LASTING(engine, uint32_t, 1);
    iteration->loop.jacobi = pl_jacobi_create(engine, axis);
    iteration->loop.system = (pl_pcg_system){
        .size = axis->size,
        .matrix = matrix,
        .block_jacobi = {apply_jacobi, iteration},
        .preconditioner = {iteration->has_multilevel ? apply_multilevel : NULL, iteration},
    };
    engine->machine->loop_create(engine, &iteration->loop);
}

void pl_iteration_destroy(pl_iteration *iteration)
{
    pl_multilevel_destroy(&iteration->multilevel);
    if (iteration->engine)
        iteration->engine->machine->loop_forget(&iteration->loop);
    free(iteration->loop.state);
}

void pl_iteration_add_audit(pl_iteration *iteration)
{
    pl_engine *engine = iteration->engine;
    const pl_loop *loop = &iteration->loop;
    int64_t size = loop->system.size;
    int64_t parts = (int64_t)fmin(sqrt((double)size) + 1, PL_PARTIAL_SUMS);
    pl_audit *audit = &iteration->audit;
    *audit = (pl_audit){.jacobi = loop->jacobi, .b = iteration->b, .progress = loop->progress};
    audit->product = PL_LASTING(engine, double, size);
    audit->misfits = PL_LASTING(engine, double, size);
    audit->sizes = PL_LASTING(engine, double, size);
    audit->totals = (pl_totals){
        {audit->misfits, audit->sizes}, {size, size}, parts, PL_LASTING(engine, double, 2 * parts)};
}

static void audit_solution(pl_iteration *iteration, double tolerance)
{
    pl_engine *engine = iteration->engine;
    const pl_pcg_system *system = &iteration->loop.system;
    pl_audit *audit = &iteration->audit;
    audit->tolerance = tolerance;
    system->matrix.apply(system->matrix.self, iteration->loop.solution, audit->product);
    PL_EACH(engine, weigh_misfit, system->size, audit);
    PL_EACH(engine, sum_partly, 2 * audit->totals.parts, &audit->totals);
    PL_EACH(engine, admit_misfit, 1, audit);
}

bool pl_iteration_reads_matrix(const pl_iteration *iteration, const pl_pcg_options *options)
{
    return iteration->has_multilevel && options->preconditioner == PL_PRECONDITION_AUTO;
}

void pl_iteration_solve(pl_iteration *iteration, const pl_pcg_options *options)
{
    pl_engine *engine = iteration->engine;
    pl_loop *loop = &iteration->loop;
    pl_balancing down = {loop->jacobi, iteration->scale, iteration->b, -1};
    pl_balancing up = {loop->jacobi, iteration->scale, loop->solution, 1};
    pl_engine_fill(engine, iteration->scale, 0xff, sizeof *iteration->scale);
    PL_EACH(engine, find_scale, loop->system.size, &down);
    PL_EACH(engine, apply_scale, loop->system.size, &down);
    PL_ATTEMPT(engine, engine->machine->loop_solve(engine->context, loop, options, iteration->b));
    if (iteration->audit.product)
        audit_solution(iteration, options->tolerance);
    PL_EACH(engine, apply_scale, loop->system.size, &up);
}
