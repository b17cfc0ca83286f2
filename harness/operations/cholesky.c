/* The cholesky operation: factorise a dense positive definite matrix, then solve. */
#include "reference/cholesky.h"

#include "common/memory.h"
#include "harness/operations/dense.h"
#include "reference/dense_error.h"
#include "reference/extended.h"

#include <stdlib.h>

static const pl_parameter parameters[] = {
    PL_DENSE_PARAMETERS,
    {"b", "consistent|zero|nan|inf|huge", .help = "the right-hand side, if not the problem's own"},
    {"upper", "nan", .help = "poisons the upper triangle, which a solver must not read"},
    {0},
};

static bool offered_by(const pl_solver *solver)
{
    return solver->cholesky != NULL;
}

static bool small_minors_are_positive(const pl_dense *a)
{
    double *root = PL_NEW(double, a->cols);
    bool positive = true;
    for (int64_t j = 0; j < a->cols && positive; j++) {
        root[j] = sqrt(pl_column(a, j)[j]);
        positive = root[j] > 0;
        for (int64_t i = 0; i < j; i++)
            positive &= fabs(pl_column(a, j)[i]) < root[i] * root[j];
    }
    free(root);
    return positive;
}

static bool suits(const pl_problem *problem)
{
    if (!pl_dense_suits(problem) || !pl_problem_is_symmetric(problem))
        return false;
    if (problem->kind == PL_DENSE_MATRIX)
        return small_minors_are_positive(&problem->dense);
    pl_problem *copy = pl_problem_copy(problem);
    pl_problem_densify(copy);
    bool plausible = small_minors_are_positive(&copy->dense);
    pl_problem_destroy(copy);
    return plausible;
}

static void declare_arrays(pl_task *task)
{
    pl_dense_task *data = task->data;
    int64_t n = data->a->cols;
    pl_extended *weights = PL_NEW(pl_extended, n);
    for (int64_t j = 0; j < n; j++) {
        double diagonal = fabs(pl_column(data->a, j)[j]);
        weights[j] = diagonal > 0 ? sqrt(diagonal) : 1;
    }
    pl_dense_declare(task, weights, false);
    free(weights);

    if (pl_spec_is(&task->spec, "upper", "nan")) {
        data->masked_a = pl_duplicate(data->a->values, n * n, sizeof(double));
        for (int64_t j = 0; j < n; j++)
            for (int64_t i = 0; i < j; i++)
                data->masked_a[j * n + i] = NAN;
        task->arrays[PL_DENSE_A].data = data->masked_a;
    }
}

/* For a matrix that nobody vouches for. Within rounding of singular, either outcome is right. */
static void decide_outcome(pl_task *task)
{
    pl_dense_task *data = task->data;
    pl_definiteness found = pl_cholesky_classify(data->a, pl_roundoff(task->precision));
    task->expected = found.surely_not ? PL_NOT_POSITIVE_DEFINITE : PL_OK;
    task->may_refuse = !found.surely_positive && !found.surely_not;
    task->pivot = found.pivot;
}

static void compute_answer(pl_task *task)
{
    pl_dense_task *data = task->data;
    const pl_dense *b = &data->b;
    pl_cholesky_factor *factor = pl_cholesky_factor_create(b->rows);
    int64_t pivot = 0;
    pl_status status = pl_cholesky_factor_compute(factor, data->a, &pivot);
    if (!task->may_refuse && (task->spec.is_file || status != PL_OK))
        decide_outcome(task);

    if (status == PL_OK) {
        double condition =
            task->condition ? task->condition : pl_cholesky_condition(factor, data->a);
        task->condition = isfinite(condition) ? condition : 0;
        data->answer = *b;
        data->answer.values = pl_duplicate(b->values, b->rows * b->cols, sizeof(double));
        status = pl_cholesky_factor_solve(factor, &data->answer);
    }
    if (task->expected == PL_OK)
        pl_dense_accept_answer(task, status);
    pl_cholesky_factor_destroy(factor);
}

static bool prepare(pl_task *task, pl_error *error)
{
    if (!pl_dense_start(task, error))
        return false;
    pl_dense_task *data = task->data;
    const pl_dense *a = data->a;
    if (a->rows != a->cols ||
        (!pl_problem_is_symmetric(task->problem) && pl_all_finite(a->values, a->rows * a->cols)))
        return pl_raise(error, PL_EXIT_USAGE, "cholesky needs a symmetric matrix; try qr");
    declare_arrays(task);

    double n = (double)a->cols;
    double count = (double)data->b.cols;
    task->size = n;
    task->flops = n * n * (n / 3 + 2 * count);
    task->bytes = n * ((n + 1) / 2 + 2 * count) * (double)pl_real_size(task->precision);
    task->reference_too_slow = pl_dense_too_slow_to_time(task);

    const pl_truth *truth = &task->problem->truth;
    if (task->expected != PL_OK)
        return true;
    if (truth->status == PL_NOT_POSITIVE_DEFINITE) {
        task->expected = truth->status;
        task->pivot = truth->pivot;
    } else if (task->flops > PL_MOST_REFERENCE_FLOPS) {
        task->note = "too large to factorise on the CPU, so the verdict rests on the residual";
    } else {
        compute_answer(task);
    }
    return true;
}

static pl_status structure(pl_run *run)
{
    pl_dense_shape shape = pl_dense_shape_of(run->task);
    return pl_cholesky_create(run->context, &shape, &run->plan);
}

static void judge(const pl_run *run, pl_verdict *verdict)
{
    const pl_dense_task *data = run->task->data;
    if (run->status != PL_OK)
        return;

    pl_dense x = pl_dense_solution(run);
    pl_measure error =
        pl_cholesky_backward_error(data->a, &data->b, &x, pl_roundoff(run->task->precision));
    pl_dense_measure(verdict, "backward_error", error, pl_dense_limit(x.rows));
    pl_dense_judge_forward(run, verdict);
}

const pl_operation pl_cholesky_operation = {
    .name = "cholesky",
    .parameters = parameters,
    .headline = PL_TIME_VALUES_TO_STATUS,
    .offered_by = offered_by,
    .suits = suits,
    .prepare = prepare,
    .release = pl_dense_release,
    .structure = structure,
    .values = pl_dense_values,
    .solve = pl_dense_solve,
    .judge = judge,
};
