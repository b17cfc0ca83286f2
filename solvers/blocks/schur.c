/* The Schur step for any block Jacobian.
 *
 * Conjugate gradients always multiply by the implicit complement. Where the explicit one is
 * affordable it is formed too, and its factor is the preconditioner. */
#include "solvers/blocks/elimination.h"
#include "solvers/blocks/iteration.h"
#include "solvers/blocks/jacobi.h"
#include "solvers/blocks/normal_equations.h"
#include "solvers/blocks/operations.h"

/* The explicit complement may have this many terms, and a few more for each block of H. A term
 * costs about as much as three blocks do in one product. */
enum { TERM_BUDGET = 4 << 20, TERMS_PER_BLOCK = 2, DENSE_TERMS_PER_BLOCK = 8 };

/* A long chain of poses or cameras with little damping, in a minimisation. */
static const pl_outlook OUTLOOK = {.iterations = 5000, .many_factors = true};

typedef struct schur {
    pl_engine engine;
    pl_precision precision;
    pl_normal_equations equations;
    pl_elimination elimination;
    pl_assembly diagonal, complement;
    pl_iteration iteration;
    pl_cancellation cancellation; /* without lost_bits if nothing is eliminated */
    double *b, *x;                /* whole vectors: -g, and the step */
} schur;

static void multiply(void *self, const double *in, double *out)
{
    schur *solver = self;
    pl_elimination_multiply(&solver->engine, &solver->elimination, in, solver->x, out);
}

static void offer_complement(schur *solver)
{
    pl_engine *engine = &solver->engine;
    const pl_elimination *elimination = &solver->elimination;
    pl_reduced_terms counted = pl_count_reduced(engine, elimination, false);
    bool dense = elimination->kept.size <= engine->machine->costs.most_dense_rows;
    int64_t budget = TERM_BUDGET +
                     (dense ? DENSE_TERMS_PER_BLOCK : TERMS_PER_BLOCK) * elimination->matrix.blocks;
    if (counted.terms.count < 0 || counted.terms.count > budget)
        return;
    pl_arena_cursor cursor = engine->lasting.cursor;
    solver->complement = pl_assemble_reduced(engine, counted, false);
    pl_iteration_offer_matrix(engine, &solver->iteration, &solver->complement.matrix, OUTLOOK,
                              cursor);
}

pl_status pl_blocks_schur_create(pl_context *context, const pl_machine *machine,
                                 const pl_jacobian_pattern *pattern, int64_t kept, void **self)
{
    schur *solver = pl_engine_create(context, machine, sizeof *solver, self);
    if (!solver)
        return PL_OUT_OF_MEMORY;
    pl_engine *engine = &solver->engine;
    solver->precision = pattern->precision;
    solver->equations = pl_normal_equations_create(engine, pattern, PL_F64);
    const pl_block_matrix *matrix = &solver->equations.assembly.matrix;
    solver->b = PL_LASTING(engine, double, matrix->axis.size);
    solver->x = PL_LASTING(engine, double, matrix->axis.size);
    solver->elimination = pl_eliminate_last(engine, matrix, kept);
    solver->diagonal =
        pl_assemble_reduced(engine, pl_count_reduced(engine, &solver->elimination, true), false);
    pl_assembly_take_values(engine, &solver->diagonal, PL_F64);
    offer_complement(solver);
    pl_iteration_create(engine, &solver->iteration, &solver->elimination.kept,
                        (pl_linear_map){multiply, solver});
    if (kept < pattern->variables)
        solver->cancellation = (pl_cancellation){.hessian = solver->equations.hessian,
                                                 .reduced = solver->diagonal.matrix,
                                                 .lost_bits = PL_LASTING(engine, uint32_t, 1),
                                                 .progress = solver->iteration.loop.progress};
    return pl_engine_settle_structure(engine);
}

void pl_blocks_schur_destroy(void *self)
{
    pl_iteration_destroy(&((schur *)self)->iteration);
    pl_engine_destroy(self);
}

const pl_hessian *pl_blocks_schur_hessian(const void *self)
{
    return &((const schur *)self)->equations.hessian;
}

pl_status pl_blocks_schur_set_values(void *self, const pl_jacobian_values *values)
{
    schur *solver = self;
    pl_engine *engine = &solver->engine;
    const pl_hessian *hessian = &solver->equations.hessian;
    pl_engine_clear_fault(engine, PL_FAULT_PIVOT);
    pl_normal_equations_fill(engine, &solver->equations, values);
    pl_engine_convert(engine, hessian->axis.size, PL_F64, hessian->gradient, -1, PL_F64, solver->b);
    return pl_engine_conclude(engine, NULL, PL_NOT_POSITIVE_DEFINITE);
}

static void find_loss(pl_engine *engine, pl_cancellation *job, pl_damping damping)
{
    if (!job->lost_bits)
        return;
    job->damping = damping;
    pl_engine_fill(engine, job->lost_bits, 0xff, sizeof *job->lost_bits);
    PL_EACH(engine, find_loss, job->reduced.axis.variables, job);
}

pl_status pl_blocks_schur_set_damping(void *self, pl_damping damping)
{
    schur *solver = self;
    pl_engine *engine = &solver->engine;
    pl_engine_clear_fault(engine, PL_FAULT_PIVOT);
    pl_normal_equations_damp(engine, &solver->equations, damping);
    pl_elimination_factor(engine, &solver->elimination, PL_FAULT_PIVOT);
    pl_elimination_reduce(engine, &solver->elimination, &solver->diagonal);
    find_loss(engine, &solver->cancellation, damping);
    pl_jacobi_invert(engine, &solver->iteration.loop.jacobi, &solver->diagonal.matrix,
                     PL_FAULT_PIVOT);
    return pl_engine_conclude(engine, NULL, PL_NOT_POSITIVE_DEFINITE);
}

pl_status pl_blocks_schur_solve(void *self, const pl_pcg_options *options, void *step)
{
    schur *solver = self;
    pl_engine *engine = &solver->engine;
    pl_iteration *iteration = &solver->iteration;
    const pl_elimination *elimination = &solver->elimination;
    if (pl_iteration_reads_matrix(iteration, options)) {
        pl_elimination_reduce(engine, elimination, &solver->complement);
        pl_multilevel_factor(engine, &iteration->multilevel);
    }
    pl_elimination_forward(engine, elimination, solver->b, solver->x, iteration->b);
    pl_iteration_solve(iteration, options);
    solver->cancellation.tolerance = options->tolerance;
    if (solver->cancellation.lost_bits)
        PL_EACH(engine, admit_loss, 1, &solver->cancellation);
    pl_elimination_backward(engine, elimination, solver->b, iteration->loop.solution, solver->x);
    pl_engine_convert(engine, elimination->matrix.axis.size, PL_F64, solver->x, 1,
                      solver->precision, step);
    return pl_engine_conclude(engine, iteration->loop.progress, PL_NOT_POSITIVE_DEFINITE);
}

pl_status pl_blocks_schur_apply(void *self, pl_schur_part part, const void *in, void *out)
{
    schur *solver = self;
    pl_engine *engine = &solver->engine;
    const pl_pcg_system *system = &solver->iteration.loop.system;
    double *widened = solver->iteration.b;
    double *result = solver->iteration.loop.solution;
    if (part == PL_SCHUR_RHS) {
        pl_elimination_forward(engine, &solver->elimination, solver->b, solver->x, result);
    } else {
        pl_linear_map map = part == PL_SCHUR_PRODUCT ? system->matrix : system->block_jacobi;
        pl_engine_convert(engine, system->size, solver->precision, in, 1, PL_F64, widened);
        map.apply(map.self, widened, result);
    }
    pl_engine_convert(engine, system->size, PL_F64, result, 1, solver->precision, out);
    return pl_engine_conclude(engine, NULL, PL_NOT_POSITIVE_DEFINITE);
}
