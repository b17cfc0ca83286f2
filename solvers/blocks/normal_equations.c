/* The damped normal equations of a block Jacobian. */
#include "solvers/blocks/normal_equations.h"

static pl_hessian lay_out(pl_engine *engine, const pl_jacobian_pattern *pattern)
{
    pl_hessian hessian = {.pattern = *pattern};
    hessian.axis = pl_axis_create(engine, pattern->variables, pattern->variable_size, 0);
    hessian.first_row = PL_LASTING(engine, int32_t, pattern->factors + 1);
    hessian.information_place = PL_LASTING(engine, int32_t, pattern->factors + 1);
    hessian.factor = PL_LASTING(engine, int32_t, pattern->blocks);
    hessian.place = PL_LASTING(engine, int32_t, pattern->blocks + 1);
    hessian.by_variable = PL_LASTING(engine, int32_t, pattern->blocks);
    PL_EACH(engine, measure_factors, pattern->factors, &hessian);
    int64_t rows = pl_engine_offsets(engine, pattern->factors, hessian.first_row);
    int64_t entries = pl_engine_offsets(engine, pattern->blocks, hessian.place);
    pl_engine_offsets(engine, pattern->factors, hessian.information_place);

    hessian.scaled = hessian.weighted = PL_LASTING(engine, double, entries);
    if (pattern->information_entries > 0)
        hessian.weighted = PL_LASTING(engine, double, entries);
    hessian.residuals = PL_LASTING(engine, double, rows);
    hessian.gradient = PL_LASTING(engine, double, hessian.axis.size);
    hessian.diagonal = PL_LASTING(engine, double, hessian.axis.size);
    return hessian;
}

pl_normal_equations pl_normal_equations_create(pl_engine *engine,
                                               const pl_jacobian_pattern *pattern,
                                               pl_precision storage)
{
    pl_normal_equations equations = {.hessian = lay_out(engine, pattern)};
    int32_t *start = PL_LASTING(engine, int32_t, pattern->variables + 1);
    pl_engine_group(engine, NULL, pattern->blocks, pattern->variable, pattern->variables, start,
                    equations.hessian.by_variable);
    equations.by_variable = pl_engine_lists(engine, pattern->variables, start, pattern->blocks);

    pl_arena_cursor cursor = engine->scratch.cursor;
    int64_t sources = pattern->blocks + pattern->variables;
    pl_factor_terms job = {.hessian = equations.hessian};
    job.first_term = PL_SCRATCH(engine, int32_t, sources + 1);
    PL_EACH(engine, count_factor_terms, sources, &job);
    job.terms = pl_terms_take(engine, pl_engine_offsets(engine, sources, job.first_term));
    PL_EACH(engine, list_factor_terms, sources, &job);
    equations.assembly = pl_assembly_create(engine, equations.hessian.axis, job.terms, 0);
    pl_engine_rewind(engine, &engine->scratch, cursor);
    pl_assembly_take_values(engine, &equations.assembly, storage);
    return equations;
}

void pl_normal_equations_fill(pl_engine *engine, const pl_normal_equations *equations,
                              const pl_jacobian_values *values)
{
    const pl_hessian *hessian = &equations->hessian;
    pl_weighing weighing = {*hessian, *values, engine->faults};
    pl_diagonal_update update = {
        .hessian = *hessian, .matrix = equations->assembly.matrix, .faults = engine->faults};
    pl_engine_clear_fault(engine, PL_FAULT_VALUES);
    PL_EACH(engine, weigh_residuals, hessian->pattern.factors, &weighing);
    PL_EACH(engine, weigh_blocks, hessian->pattern.blocks, &weighing);
    pl_assembly_sum(engine, &equations->assembly, NULL, 1, hessian->scaled, hessian->weighted);
    PL_SUM(engine, gradient, &equations->by_variable, pl_tiles_in(hessian->axis.widest), hessian);
    PL_EACH(engine, keep_diagonal, hessian->axis.variables, &update);
}

void pl_normal_equations_damp(pl_engine *engine, const pl_normal_equations *equations,
                              pl_damping damping)
{
    pl_diagonal_update update = {equations->hessian, equations->assembly.matrix, damping,
                                 engine->faults};
    PL_EACH(engine, damp_diagonal, equations->hessian.axis.variables, &update);
}
