/* pcg: a sparse symmetric positive definite system, by conjugate gradients. */
#include "common/memory.h"
#include "harness/operations/sparse.h"
#include "harness/operations/system.h"

#include <stdlib.h>

enum { B = PL_SPARSE_ARRAYS, X };

typedef struct pcg {
    pl_system_answer answer;
    double *b;
} pcg;

static bool offered_by(const pl_solver *solver)
{
    return solver->pcg != NULL;
}

static bool suits(const pl_problem *problem)
{
    return problem->kind == PL_SPARSE_MATRIX && pl_problem_is_symmetric(problem);
}

/* Scaled by the root of the diagonal, so that every row counts in the norm. */
static void choose_b(const pl_task *task, pl_block_system *system, double *b)
{
    const pl_spec *spec = &task->spec;
    const pl_dense *own = &task->problem->rhs;
    pl_block_scale_input(system, PL_SCHUR_PRECONDITIONER, b);
    for (int64_t i = 0; i < system->size; i++) {
        if (own->values && own->rows == system->size)
            b[i] = own->values[i];
        else if (!isfinite(b[i]) || b[i] == 0)
            b[i] = 1;
        if (pl_spec_is(spec, "b", "zero") || pl_spec_is(spec, "b", "ones"))
            b[i] = pl_spec_is(spec, "b", "ones");
        /* A sum that drops this one term takes b for zero. */
        if (pl_spec_is(spec, "b", "first") || pl_spec_is(spec, "b", "last"))
            b[i] = i == (pl_spec_is(spec, "b", "first") ? 0 : system->size - 1);
        if (pl_spec_is(spec, "b", "tiny"))
            b[i] *= task->precision == PL_F64 ? 0x1p-900 : 0x1p-90;
    }
    if (system->size > 0 && (pl_spec_is(spec, "b", "nan") || pl_spec_is(spec, "b", "inf")))
        b[system->size - 1] = pl_spec_is(spec, "b", "nan") ? NAN : INFINITY;
    pl_round_reals(task->precision, b, system->size);
    memcpy(system->b, b, system->size * sizeof *b);
}

static bool prepare(pl_task *task, pl_error *error)
{
    pl_problem *problem = task->problem;
    pl_problem_sparsify(problem);
    const pl_sparse *a = &problem->sparse;
    /* A laplacian is symmetric, but for the flaws that it is asked for. */
    bool known = !task->spec.is_file && strcmp(task->spec.source, "laplacian") == 0;
    if ((!known && !suits(problem)) || a->block_height != a->block_width ||
        a->block_width > PL_MAX_VARIABLE_SIZE)
        return pl_raise(error, PL_EXIT_USAGE,
                        "pcg needs a symmetric matrix of small square blocks");

    pcg *data = task->data = PL_NEW(pcg, 1);
    pl_sparse_pattern pattern = pl_sparse_pattern_of(a, task->precision, a->row_start, a->column);
    pl_block_system *system = data->answer.system = pl_block_system_of_sparse(&pattern);
    int64_t *places = pl_block_system_places(system, &pattern);
    pl_block_system_scatter(system, places, a->values, pl_sparse_entries(a));
    free(places);
    data->b = pl_random_vector(task, "b", system->size);
    choose_b(task, system, data->b);
    data->answer.options = pl_read_pcg_options(task);
    if (pl_spec_text(&task->spec, "invalid", NULL))
        task->expected = PL_MISUSE;
    else
        pl_system_consult(task, &data->answer);
    if (task->expected == PL_NOT_POSITIVE_DEFINITE)
        task->expected = PL_BREAKDOWN;

    pl_declare_sparse(task);
    pl_declare_vector(task, B, "b", PL_INPUT, system->size, data->b);
    pl_declare_vector(task, X, "x", PL_OUTPUT, system->size, NULL);
    task->size = (double)pl_sparse_entries(a);
    return true;
}

static void release(pl_task *task)
{
    pcg *data = task->data;
    if (!data)
        return;
    pl_system_answer_free(&data->answer);
    free(data->b);
    free(data);
}

static pl_status structure(pl_run *run)
{
    pl_sparse_pattern pattern = pl_placed_sparse(run);
    return pl_pcg_create(run->context, &pattern, &run->plan);
}

static pl_status solve(pl_run *run)
{
    const pcg *data = run->task->data;
    return pl_pcg_solve(run->plan, &data->answer.options, run->array[B], run->array[X]);
}

static void judge(const pl_run *run, pl_verdict *verdict)
{
    const pcg *data = run->task->data;
    pl_system_judge(run, &data->answer, NULL, run->result[X], verdict);
}

static const pl_parameter parameters[] = {
    PL_PCG_PARAMETERS,
    {"b", "zero|ones|first|last|tiny|nan|inf",
     .help = "the right side, in place of a random or stored one"},
    {"invalid", PL_INVALID_PCG, .help = "a misuse that must be refused"},
    {0},
};

const pl_operation pl_pcg_operation = {
    .name = "pcg",
    .parameters = parameters,
    .headline = PL_TIME_VALUES_TO_STATUS,
    .offered_by = offered_by,
    .suits = suits,
    .prepare = prepare,
    .release = release,
    .structure = structure,
    .values = pl_set_sparse_values,
    .solve = solve,
    .judge = judge,
};
