/* hessian: the damped normal equations, exported as compressed columns. */
#include "solvers/blocks/normal_equations.h"
#include "solvers/blocks/operations.h"

typedef struct hessian {
    pl_engine engine;
    pl_normal_equations equations;
    pl_export export; /* without its outputs */
} hessian;

pl_status pl_blocks_hessian_create(pl_context *context, const pl_machine *machine,
                                   const pl_jacobian_pattern *pattern, pl_hessian_options options,
                                   int64_t *nonzeros, void **self)
{
    hessian *solver = pl_engine_create(context, machine, sizeof *solver, self);
    if (!solver)
        return PL_OUT_OF_MEMORY;
    pl_engine *engine = &solver->engine;
    pl_precision storage = options.store_floats ? PL_F32 : pattern->precision;
    solver->equations = pl_normal_equations_create(engine, pattern, storage);
    solver->export = (pl_export){
        .matrix = solver->equations.assembly.matrix,
        .lower_before = PL_LASTING(engine, int32_t, pattern->variables + 1),
        .wide_indices = options.wide_indices,
        .precision = pattern->precision,
        .faults = engine->faults,
    };
    PL_EACH(engine, count_lower_entries, pattern->variables, &solver->export);
    *nonzeros = solver->export.matrix.entries -
                pl_engine_offsets(engine, pattern->variables, solver->export.lower_before);
    return pl_engine_settle_structure(engine);
}

pl_status pl_blocks_hessian_set_values(void *self, const pl_jacobian_values *values)
{
    hessian *solver = self;
    pl_normal_equations_fill(&solver->engine, &solver->equations, values);
    return pl_engine_conclude(&solver->engine, NULL, PL_NOT_POSITIVE_DEFINITE);
}

pl_status pl_blocks_hessian_set_damping(void *self, pl_damping damping)
{
    hessian *solver = self;
    pl_normal_equations_damp(&solver->engine, &solver->equations, damping);
    return pl_engine_settle(&solver->engine);
}

pl_status pl_blocks_hessian_export_pattern(void *self, void *column_start, void *row)
{
    hessian *solver = self;
    pl_engine *engine = &solver->engine;
    pl_export job = solver->export;
    job.column_start = column_start;
    job.row = row;
    pl_engine_fill(engine, column_start, 0, job.wide_indices ? sizeof(int64_t) : sizeof(int32_t));
    PL_EACH(engine, export_block, job.matrix.blocks, &job);
    return pl_engine_settle(engine);
}

pl_status pl_blocks_hessian_export_values(void *self, void *values, void *gradient)
{
    hessian *solver = self;
    pl_engine *engine = &solver->engine;
    pl_export job = solver->export;
    job.values = values;
    if (values)
        PL_EACH(engine, export_block, job.matrix.blocks, &job);
    if (gradient)
        pl_engine_convert(engine, job.matrix.axis.size, PL_F64, solver->equations.hessian.gradient,
                          1, job.precision, gradient);
    return pl_engine_conclude(engine, NULL, PL_NOT_POSITIVE_DEFINITE);
}
