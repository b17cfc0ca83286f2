/* What the operations that damp or iterate share. */
#include "harness/operations/iterative.h"

#include "common/memory.h"
#include "problems/random.h"

const char *const pl_part_names[PL_SCHUR_PARTS] = {"product", "reduced_rhs", "preconditioner"};

static const double USUAL_LAMBDA = 1e-4;
static const double ROUNDING_ALLOWANCE = 30;

/* A preconditioner may be held in lower precision; a wrong one is off by far more than this. */
static const double PRECONDITIONER_ERROR = 1e-2;

/* Rounding parts two runs of PCG after a few iterations, and then shifts their counts. */
enum { FEW_ITERATIONS = 10 };
static const double ITERATION_FACTOR = 1.5;

pl_damping pl_read_damping(const pl_spec *spec)
{
    pl_damping damping = {PL_DAMP_DIAGONAL, pl_spec_number(spec, "lambda", USUAL_LAMBDA)};
    if (pl_spec_is(spec, "damping", "identity"))
        damping.kind = PL_DAMP_IDENTITY;
    if (pl_spec_is(spec, "invalid", "lambda"))
        damping.lambda = -1;
    if (pl_spec_is(spec, "invalid", "nan-lambda"))
        damping.lambda = NAN;
    if (pl_spec_is(spec, "invalid", "damping"))
        damping.kind = (pl_damping_kind)-1;
    return damping;
}

pl_pcg_options pl_read_pcg_options(const pl_task *task)
{
    const pl_spec *spec = &task->spec;
    pl_pcg_options options = pl_pcg_defaults(task->precision);
    options.tolerance = pl_spec_number(spec, "tolerance", options.tolerance);
    options.max_iterations = pl_spec_integer(spec, "iterations", options.max_iterations);
    options.rejection_ratio = pl_spec_number(spec, "rejection", options.rejection_ratio);
    /* Only with a known preconditioner is it known whether a solve must meet these limits. */
    if (pl_spec_is(spec, "preconditioner", "jacobi") || pl_spec_text(spec, "iterations", NULL) ||
        pl_spec_text(spec, "rejection", NULL))
        options.preconditioner = PL_PRECONDITION_BLOCK_JACOBI;
    if (pl_spec_is(spec, "invalid", "tolerance"))
        options.tolerance = -1;
    if (pl_spec_is(spec, "invalid", "iterations"))
        options.max_iterations = -1;
    if (pl_spec_is(spec, "invalid", "preconditioner"))
        options.preconditioner = (pl_preconditioner)-1;
    return options;
}

pl_damping pl_other_damping(pl_damping damping)
{
    return (pl_damping){damping.kind == PL_DAMP_DIAGONAL ? PL_DAMP_IDENTITY : PL_DAMP_DIAGONAL,
                        10 * (1 + damping.lambda)};
}

/* Leaves behind whatever a solver keeps of an earlier damping, as a rejected step of LM does. */
static pl_status solve_with_other_damping(pl_run *run, pl_damping other, void *step)
{
    pl_pcg_options options = pl_pcg_defaults(run->task->precision);
    options.max_iterations = FEW_ITERATIONS;
    pl_status status = pl_set_damping(run->plan, other);
    if (status == PL_OK)
        status = pl_schur_solve(run->plan, &options, step);
    if (status == PL_OK)
        status = pl_wait(run->plan, NULL);
    return pl_status_is_numerical(status) ? PL_OK : status;
}

pl_status pl_damp_for_step(pl_run *run, pl_damping damping, void *step)
{
    const pl_spec *spec = &run->task->spec;
    pl_status status = PL_OK;
    if (pl_spec_is(spec, "redamp", "yes"))
        status = solve_with_other_damping(run, pl_other_damping(damping), step);
    if (pl_spec_is(spec, "redamp", "zero"))
        status = solve_with_other_damping(run, (pl_damping){damping.kind, 0}, step);
    if (status == PL_OK && !pl_spec_is(spec, "invalid", "no-damping"))
        status = pl_set_damping(run->plan, damping);
    return status;
}

void pl_expect_pivot(pl_task *task, int64_t pivot)
{
    task->pivot = pivot;
    task->reference_skip = "the reference factorises in CHOLMOD's order, and names no block";
    if (pivot == 0)
        task->skip = "the damping is too small for the reference to factorise the diagonal blocks";
}

double *pl_random_vector(const pl_task *task, const char *use, int64_t size)
{
    double *vector = PL_NEW(double, size);
    uint64_t key = pl_random_key(task->seed, use);
    for (int64_t i = 0; i < size; i++)
        vector[i] = pl_random_signed(key, i);
    return vector;
}

void pl_declare_part(pl_task *task, int first_in, pl_schur_part part, int64_t size, double *in)
{
    int index = first_in + (int)part;
    pl_declare_vector(task, index + PL_SCHUR_PARTS, pl_part_names[part], PL_PROBED, size, NULL);
    if (part == PL_SCHUR_RHS)
        return;
    pl_round_reals(task->precision, in, size);
    const char *name = part == PL_SCHUR_PRODUCT ? "product_input" : "preconditioner_input";
    pl_declare_vector(task, index, name, PL_INPUT, size, in);
}

pl_status pl_probe_parts(pl_run *run, int first_in)
{
    pl_status status = PL_OK;
    for (int part = 0; part < PL_SCHUR_PARTS && status == PL_OK; part++)
        status = pl_schur_apply(run->plan, part, run->array[first_in + part],
                                run->array[first_in + PL_SCHUR_PARTS + part]);
    return status == PL_OK ? pl_wait(run->plan, NULL) : status;
}

/* The larger of a / b and b / a; NaN if either is. */
static double spread(double a, double b)
{
    return a > b ? a / b : b / a;
}

static void judge_iterations(const pl_run *run, const pl_iterate *iterate, double limit,
                             pl_verdict *verdict)
{
    const pl_outcome *jacobi = &iterate->jacobi;
    int64_t taken = run->outcome.iterations, expected = jacobi->iterations;
    double factor = spread((double)(taken + FEW_ITERATIONS), (double)(expected + FEW_ITERATIONS));
    pl_verdict_measure(verdict, "iterations", factor, ITERATION_FACTOR,
                       "%lld, where the reference takes %lld", (long long)taken,
                       (long long)expected);
    if (run->status == PL_NOT_CONVERGED && taken != expected)
        pl_verdict_fail(verdict, "it reports %lld iterations at a limit of %lld", (long long)taken,
                        (long long)expected);
    /* A solve that was cut short must leave the very iterate that the reference's has. */
    if (run->status != PL_OK && expected <= FEW_ITERATIONS)
        pl_verdict_measure(verdict, "last_iterate",
                           fabs(iterate->residual.value - jacobi->residual),
                           limit + PRECONDITIONER_ERROR * jacobi->residual, NULL);
}

double pl_residual_limit(pl_precision precision, double tolerance, double floor)
{
    return 2 * tolerance + ROUNDING_ALLOWANCE * pl_roundoff(precision) * floor;
}

void pl_judge_iterate(const pl_run *run, pl_iterate iterate, pl_verdict *verdict)
{
    double limit =
        pl_residual_limit(run->task->precision, iterate.options->tolerance, iterate.floor);
    double residual = iterate.residual.value;
    double allowance = run->status == PL_OK ? 0 : 10 * iterate.jacobi.residual;
    pl_verdict_measure(verdict, "residual", residual, limit + allowance, "%s %lld", iterate.block,
                       (long long)iterate.residual.row);

    double reported = run->outcome.residual;
    if (!isnan(reported)) {
        bool both_small = reported >= 0 && reported <= limit && residual <= limit;
        double factor = reported < 0 ? INFINITY : spread(reported, residual);
        pl_verdict_measure(verdict, "reported_residual", both_small ? 1 : factor, 10,
                           "it reports %.3g for %.3g", reported, residual);
    }
    /* Below what doubles can resolve, the reference's own count is decided by rounding. */
    bool resolved =
        run->status != PL_OK || pl_roundoff(PL_F64) * iterate.floor <= iterate.options->tolerance;
    if (iterate.options->preconditioner == PL_PRECONDITION_BLOCK_JACOBI && resolved)
        judge_iterations(run, &iterate, limit, verdict);
}

double pl_bounded_floor(const pl_task *task, const pl_pcg_options *options, const double *exact,
                        double floor)
{
    return exact ? floor : fmin(floor, options->tolerance / pl_roundoff(task->precision));
}

void pl_allow_for_cancellation(pl_task *task, const pl_pcg_options *options, double survival)
{
    const double most_roundings = 1000, usual_survival = 0.01;
    task->may_refuse |= survival < usual_survival &&
                        most_roundings * pl_roundoff(PL_F64) > survival * options->tolerance;
}

double pl_direct_limit(const pl_task *task, double amplification)
{
    double tolerance = pl_pcg_defaults(task->precision).tolerance;
    return pl_residual_limit(task->precision, tolerance, amplification);
}

double pl_preconditioner_allowance(const pl_task *task, double condition)
{
    return PRECONDITIONER_ERROR + pl_direct_limit(task, condition);
}

double pl_energy_limit(const pl_task *task, const pl_damping *damping,
                       const pl_pcg_options *options)
{
    bool usual =
        task->spec.is_file &&
        (!damping || (damping->kind == PL_DAMP_DIAGONAL && damping->lambda >= USUAL_LAMBDA)) &&
        options->tolerance <= pl_pcg_defaults(task->precision).tolerance;
    if (!usual || (task->precision == PL_F32 && !damping))
        return 0;
    return task->precision == PL_F64 ? 1e-6 : 2e-3;
}
