/* hessian: the upper triangle of the damped J'WJ, and the gradient, from the blocks of a Jacobian.
 */
#include "reference/hessian.h"

#include "common/memory.h"
#include "harness/operations/jacobian.h"

#include <stdlib.h>

enum { GRADIENT = PL_JACOBIAN_ARRAYS, VALUES, COLUMN_START, ROW };

/* In units of roundoff. The Jacobian is given, so nothing cancels in making it. */
static const double LIMIT = 1e3;

typedef struct hessian {
    pl_hessian_options options;
    pl_damping damping;
    pl_normal_answer answer;
    pl_columns upper;
    int64_t nonzeros;
} hessian;

static bool offered_by(const pl_solver *solver)
{
    return solver->hessian != NULL;
}

static void declare_outputs(pl_task *task, const hessian *data)
{
    const pl_jacobian_pattern *pattern = &task->problem->jacobian.pattern;
    pl_role role = pl_spec_is(&task->spec, "export", "yes") ? PL_OUTPUT : PL_PROBED;
    pl_declare_vector(task, GRADIENT, "gradient", PL_OUTPUT, pattern->cols, NULL);
    pl_declare_vector(task, VALUES, "hessian", role, data->nonzeros, NULL);
    pl_declare_vector(task, COLUMN_START, "column_start", PL_PROBED, pattern->cols + 1, NULL);
    pl_declare_vector(task, ROW, "row", PL_PROBED, data->nonzeros, NULL);
    task->arrays[COLUMN_START].index_size = task->arrays[ROW].index_size =
        data->options.wide_indices ? sizeof(int64_t) : sizeof(int32_t);

    double size = (double)pl_real_size(task->precision);
    task->bytes = size * (double)(pattern->entries + pattern->rows + pattern->information_entries) +
                  (data->options.store_floats ? sizeof(float) : size) * (double)data->nonzeros;
}

static bool prepare(pl_task *task, pl_error *error)
{
    if (!pl_jacobian_start(task, error))
        return false;
    const pl_spec *spec = &task->spec;
    hessian *data = task->data = PL_NEW(hessian, 1);
    data->options =
        (pl_hessian_options){pl_spec_is(spec, "indices", "64"), pl_spec_is(spec, "storage", "f32")};
    if (!pl_spec_is(spec, "damped", "no"))
        data->damping = pl_read_damping(spec);
    if (task->expected != PL_MISUSE) {
        data->answer = pl_normal_answer_create(&task->problem->jacobian, true);
        pl_normal_answer_damp(&data->answer, data->damping);
        data->upper = pl_upper_triangle(&data->answer);
        data->nonzeros = data->upper.start[data->answer.size];
        task->expected = data->answer.finite ? PL_OK : PL_NOT_FINITE;
    }
    declare_outputs(task, data);
    return true;
}

static void release(pl_task *task)
{
    hessian *data = task->data;
    if (!data)
        return;
    pl_normal_answer_free(&data->answer);
    pl_columns_free(&data->upper);
    free(data);
}

static pl_status structure(pl_run *run)
{
    const hessian *data = run->task->data;
    pl_jacobian_pattern pattern = pl_placed_jacobian(run);
    run->state = PL_NEW(int64_t, 1);
    return pl_hessian_create(run->context, &pattern, &data->options, run->state, &run->plan);
}

/* A solver that counts other entries than the reference would not fit the arrays. */
static bool counts_agree(const pl_run *run)
{
    return *(const int64_t *)run->state == ((const hessian *)run->task->data)->nonzeros;
}

static pl_status values(pl_run *run)
{
    const hessian *data = run->task->data;
    const pl_spec *spec = &run->task->spec;
    pl_status status = pl_set_placed_jacobian(run);
    if (status == PL_OK && pl_spec_is(spec, "redamp", "zero"))
        status = pl_set_damping(run->plan, (pl_damping){data->damping.kind, 0});
    if (status == PL_OK && pl_spec_is(spec, "redamp", "yes"))
        status = pl_set_damping(run->plan, pl_other_damping(data->damping));
    if (status == PL_OK && !pl_spec_is(spec, "damped", "no"))
        status = pl_set_damping(run->plan, data->damping);
    return status;
}

static pl_status solve(pl_run *run)
{
    bool exports = run->task->arrays[VALUES].role == PL_OUTPUT && counts_agree(run);
    return pl_hessian_values(run->plan, exports ? run->array[VALUES] : NULL, run->array[GRADIENT]);
}

static pl_status probe(pl_run *run)
{
    if (!counts_agree(run))
        return PL_OK;
    pl_status status = pl_hessian_pattern(run->plan, run->array[COLUMN_START], run->array[ROW]);
    if (status == PL_OK && run->task->arrays[VALUES].role == PL_PROBED)
        status = pl_hessian_values(run->plan, run->array[VALUES], NULL);
    return status == PL_OK ? pl_wait(run->plan, NULL) : status;
}

static void judge_indices(const pl_run *run, int array, const int64_t *expected,
                          pl_verdict *verdict)
{
    int64_t wrong = 0, first = 0;
    for (int64_t i = run->task->arrays[array].rows - 1; i >= 0; i--) {
        if (run->result[array][i] != (double)expected[i]) {
            wrong++;
            first = i;
        }
    }
    pl_verdict_measure(verdict, "wrong_indices", (double)wrong, 0, "%s[%lld]",
                       run->task->arrays[array].name, (long long)first);
}

static void judge(const pl_run *run, pl_verdict *verdict)
{
    const hessian *data = run->task->data;
    if (run->status != PL_OK)
        return;
    pl_measure error = pl_gradient_error(&data->answer, run->result[GRADIENT]);
    pl_verdict_measure(verdict, "gradient_error", error.value / pl_roundoff(run->task->precision),
                       LIMIT, "g[%lld]", (long long)error.row);
    if (!counts_agree(run) || !run->result[ROW]) {
        pl_verdict_fail(verdict, "it counts %lld entries, and must export %lld",
                        (long long)*(const int64_t *)run->state, (long long)data->nonzeros);
        return;
    }
    judge_indices(run, COLUMN_START, data->upper.start, verdict);
    judge_indices(run, ROW, data->upper.row, verdict);
    double roundoff = pl_roundoff(data->options.store_floats ? PL_F32 : run->task->precision);
    error = pl_hessian_error(&data->answer, &data->upper, run->result[VALUES]);
    /* Thousands of equal terms round the same way each time, and take CHOLMOD itself past LIMIT. */
    double limit = fmax(LIMIT, 2 * data->answer.plain_error / roundoff);
    pl_verdict_measure(verdict, "hessian_error", error.value / roundoff, limit, "H[%lld, %lld]",
                       (long long)error.row, (long long)error.col);
}

static const pl_parameter parameters[] = {
    PL_DAMPING_PARAMETERS,
    {"damped", "yes|no", .help = "whether damping is set at all (yes)"},
    {"indices", "32|64", .help = "the bits of an exported index (32)"},
    {"storage", "same|f32", .help = "the precision in which H is kept (same)"},
    {"export", "no|yes", .help = "whether each run exports the values of H, and is timed so (no)"},
    {"invalid", PL_INVALID_DAMPING "|" PL_INVALID_JACOBIAN,
     .help = "a misuse that must be refused"},
    {0},
};

const pl_operation pl_hessian_operation = {
    .name = "hessian",
    .parameters = parameters,
    .headline = PL_TIME_VALUES_TO_STATUS,
    .offered_by = offered_by,
    .suits = pl_jacobian_suits,
    .prepare = prepare,
    .release = release,
    .structure = structure,
    .values = values,
    .solve = solve,
    .probe = probe,
    .judge = judge,
};
