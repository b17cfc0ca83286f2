/* The qr operation: factorise a dense matrix, then solve least-squares problems. */
#include "common/memory.h"
#include "harness/operations/dense.h"
#include "reference/dense_error.h"
#include "reference/extended.h"

#include <stdlib.h>
#include <string.h>

/* Rank ratios, in units of roundoff, on either side of PL_RANK_LIMIT. Dependent columns score under
 * the first. Between the two, estimates may differ, and so may the outcome. */
enum { SURELY_DEFICIENT = 90, SURELY_FULL_RANK = 4 * PL_RANK_LIMIT };

/* A file that needs more is not given to qr unasked. */
#define MOST_SUITED_FLOPS 3e11

/* Past this, a factor and its copies would take more memory than a host can be expected to have. */
#define MOST_REFERENCE_ELEMENTS 0x1p30

static const pl_parameter parameters[] = {
    PL_DENSE_PARAMETERS,
    {"b", "consistent|inconsistent|orthogonal|zero|nan|inf|huge",
     .help = "the right-hand side; by default the problem's own, else inconsistent"},
    {0},
};

static bool offered_by(const pl_solver *solver)
{
    return solver->qr != NULL;
}

static double factorization_flops(const pl_problem *problem)
{
    double m = (double)pl_problem_rows(problem);
    double n = (double)pl_problem_cols(problem);
    return 2 * n * n * (m - n / 3);
}

static bool suits(const pl_problem *problem)
{
    return pl_dense_suits(problem) && factorization_flops(problem) <= MOST_SUITED_FLOPS;
}

/* Leaves only b's residual. The solution is then nothing but rounding error, magnified by the
 * square of the condition number, and a method that iterates must still end on a backward stable
 * one. */
static void remove_fit(pl_task *task)
{
    pl_dense_task *data = task->data;
    pl_dense *b = &data->b;
    pl_qr_factor_residual(data->qr, b);
    pl_round_reals(task->precision, b->values, b->rows * b->cols);
}

static void compute_answer(pl_task *task)
{
    pl_dense_task *data = task->data;
    const pl_dense *a = data->a;
    data->qr = pl_qr_factor_create(a->rows, a->cols);
    pl_qr_factor_compute(data->qr, a);

    double rank_ratio = pl_qr_rank_ratio(data->qr) / pl_roundoff(task->precision);
    if (rank_ratio <= SURELY_DEFICIENT && !task->may_refuse) {
        task->expected = PL_RANK_DEFICIENT;
        return;
    }
    task->may_refuse |= rank_ratio <= SURELY_FULL_RANK;
    if (pl_spec_is(&task->spec, "b", "orthogonal"))
        remove_fit(task);

    double condition = task->condition ? task->condition : pl_qr_condition(data->qr);
    task->condition = isfinite(condition) ? condition : 0;
    pl_dense *answer = &data->answer;
    *answer = (pl_dense){a->cols, data->b.cols, PL_NEW(double, (a->cols * data->b.cols))};
    pl_dense_accept_answer(task, data->was_sparse && a->cols > 0
                                     ? pl_sparse_qr_solve(a, &data->b, answer)
                                     : pl_qr_factor_solve(data->qr, &data->b, answer));
    if (answer->values)
        data->slack = pl_qr_slack(data->qr, a, &data->b, answer);
}

static bool prepare(pl_task *task, pl_error *error)
{
    if (!pl_dense_start(task, error))
        return false;
    pl_dense_task *data = task->data;
    double m = (double)data->a->rows;
    double n = (double)data->a->cols;
    double factor_flops = factorization_flops(task->problem);
    bool too_large = factor_flops > PL_MOST_REFERENCE_FLOPS || m * n > MOST_REFERENCE_ELEMENTS;

    const char *kind = pl_spec_text(&task->spec, "b", m > n && !too_large ? "inconsistent" : "");
    bool inconsistent = strcmp(kind, "inconsistent") == 0 || strcmp(kind, "orthogonal") == 0;
    pl_extended *weights = pl_column_norms(data->a);
    pl_dense_declare(task, weights, inconsistent);
    free(weights);

    double count = (double)data->b.cols;
    task->size = m * n;
    /* The normal equations' count: Householder's is more than the least that a solver can do. */
    task->flops = n * n * (m + n / 3) + 2 * count * n * (m + n);
    task->bytes = (m * n + (m + n) * count) * (double)pl_real_size(task->precision);
    task->reference_too_slow = pl_dense_too_slow_to_time(task);

    if (task->expected != PL_OK)
        return true;
    if (task->problem->truth.status == PL_RANK_DEFICIENT)
        task->expected = PL_RANK_DEFICIENT;
    else if (!too_large)
        compute_answer(task);
    else if (inconsistent || data->own_rhs)
        task->skip = "too large to factorise on the CPU; only b=consistent can be judged";
    else
        task->note = "too large to factorise on the CPU, so the verdict rests on the residual";
    return true;
}

static pl_status structure(pl_run *run)
{
    pl_dense_shape shape = pl_dense_shape_of(run->task);
    return pl_qr_create(run->context, &shape, &run->plan);
}

static void judge(const pl_run *run, pl_verdict *verdict)
{
    if (run->status != PL_OK)
        return;
    const pl_dense_task *data = run->task->data;
    const pl_dense *a = data->a;
    pl_dense x = pl_dense_solution(run);
    pl_measure error =
        pl_qr_backward_error(data->qr, a, &data->b, &x, pl_roundoff(run->task->precision));
    pl_dense_measure(verdict, "backward_error", error, pl_qr_backward_limit(a->rows, a->cols));
    pl_dense_judge_forward(run, verdict);
}

const pl_operation pl_qr_operation = {
    .name = "qr",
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
