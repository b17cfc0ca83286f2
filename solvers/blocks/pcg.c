/* pcg: conjugate gradients on a sparse matrix, with a solver's own product, in double. */
#include "solvers/blocks/iteration.h"
#include "solvers/blocks/jacobi.h"
#include "solvers/blocks/operations.h"

/* A matrix of which nothing is known. */
static const pl_outlook OUTLOOK = {.iterations = 500, .many_factors = false};

typedef struct pcg {
    pl_engine engine;
    pl_precision precision;
    int64_t entries;
    const pl_product_ops *spmv;
    void *product;
    double *widened; /* NULL if the caller's values are doubles */
    const double *values;
    pl_assembly diagonal, upper;
    pl_iteration iteration;
    bool multilevel_is_current;
} pcg;

static void multiply(void *self, const double *in, double *out)
{
    pcg *solver = self;
    PL_ATTEMPT(&solver->engine, solver->spmv->multiply(solver->product, in, out, PL_OVERWRITE));
}

pl_status pl_blocks_pcg_create(pl_context *context, pl_pcg_parts parts,
                               const pl_sparse_pattern *pattern, void **self)
{
    int side = pattern->block_width;
    int64_t entries = pattern->blocks * side * side;
    if (side > PL_MAX_VARIABLE_SIZE || entries > INT32_MAX)
        return pl_fail(context, PL_UNSUPPORTED, "pcg takes blocks up to %d x %d, and %d entries",
                       PL_MAX_VARIABLE_SIZE, PL_MAX_VARIABLE_SIZE, INT32_MAX);
    pcg *solver = pl_engine_create(context, parts.machine, sizeof *solver, self);
    if (!solver)
        return PL_OUT_OF_MEMORY;
    pl_engine *engine = &solver->engine;
    solver->precision = pattern->precision;
    solver->entries = entries;
    solver->spmv = parts.spmv;
    if (pattern->precision != PL_F64)
        solver->widened = PL_LASTING(engine, double, entries);
    pl_sparse_pattern wide = *pattern;
    wide.precision = PL_F64;
    PL_ATTEMPT(engine, parts.spmv->create(context, &wide, &solver->product));

    pl_axis axis = pl_axis_create(engine, pattern->block_rows, NULL, side);
    solver->diagonal = pl_assembly_of_rows(engine, axis, pattern, true);
    pl_assembly_take_values(engine, &solver->diagonal, PL_F64);
    if (parts.multilevel && pl_multilevel_may_suit(engine, &axis, pattern->blocks / 2)) {
        pl_arena_cursor cursor = engine->lasting.cursor;
        solver->upper = pl_assembly_of_rows(engine, axis, pattern, false);
        pl_iteration_offer_matrix(engine, &solver->iteration, &solver->upper.matrix, OUTLOOK,
                                  cursor);
    }
    pl_iteration_create(engine, &solver->iteration, &axis, (pl_linear_map){multiply, solver});
    pl_iteration_add_audit(&solver->iteration);
    return pl_engine_settle_structure(engine);
}

void pl_blocks_pcg_destroy(void *self)
{
    pcg *solver = self;
    pl_iteration_destroy(&solver->iteration);
    if (solver->product)
        solver->spmv->destroy(solver->product);
    pl_engine_destroy(self);
}

pl_status pl_blocks_pcg_set_values(void *self, const void *values)
{
    pcg *solver = self;
    pl_engine *engine = &solver->engine;
    pl_conversion check = {solver->precision, PL_F64,         values, solver->widened, 1,
                           engine->faults,    PL_FAULT_VALUES};
    const double *previous = solver->values;
    solver->values = solver->widened ? solver->widened : values;
    solver->multilevel_is_current = false;
    if (solver->values != previous)
        engine->machine->loop_forget(&solver->iteration.loop);
    pl_engine_clear_fault(engine, PL_FAULT_VALUES);
    pl_engine_clear_fault(engine, PL_FAULT_PIVOT);
    PL_EACH(engine, convert, solver->entries, &check);
    PL_ATTEMPT(engine, solver->spmv->set_values(solver->product, solver->values));
    pl_assembly_sum(engine, &solver->diagonal, solver->values, 1, NULL, NULL);
    pl_jacobi_invert(engine, &solver->iteration.loop.jacobi, &solver->diagonal.matrix,
                     PL_FAULT_PIVOT);
    return pl_engine_conclude(engine, NULL, PL_BREAKDOWN);
}

pl_status pl_blocks_pcg_solve(void *self, const pl_pcg_options *options, const void *b, void *x)
{
    pcg *solver = self;
    pl_engine *engine = &solver->engine;
    pl_iteration *iteration = &solver->iteration;
    int64_t size = iteration->loop.system.size;
    if (pl_iteration_reads_matrix(iteration, options) && !solver->multilevel_is_current) {
        pl_assembly_sum(engine, &solver->upper, solver->values, 1, NULL, NULL);
        pl_multilevel_factor(engine, &iteration->multilevel);
        solver->multilevel_is_current = engine->status == PL_OK;
    }
    pl_engine_convert(engine, size, solver->precision, b, 1, PL_F64, iteration->b);
    pl_iteration_solve(iteration, options);
    pl_engine_convert(engine, size, PL_F64, iteration->loop.solution, 1, solver->precision, x);
    return pl_engine_conclude(engine, iteration->loop.progress, PL_BREAKDOWN);
}
