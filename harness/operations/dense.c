/* What the cholesky and qr operations share: right-hand sides, calls and forward errors. */
#include "harness/operations/dense.h"

#include "common/memory.h"
#include "problems/random.h"
#include "reference/dense_error.h"
#include "reference/extended.h"

#include <cblas.h>
#include <inttypes.h>
#include <stdlib.h>

/* Elements of a sparse matrix that are written out in full: unasked (512 MB), and at most. */
#define MOST_SUITED_ELEMENTS 0x1p26
#define MOST_DENSIFIED_ELEMENTS 0x1p31

#define MOST_TIMED_FLOPS 5e10
#define MOST_TIMED_ELEMENTS 0x1p25

static double elements(const pl_problem *problem)
{
    return (double)pl_problem_rows(problem) * (double)pl_problem_cols(problem);
}

bool pl_dense_suits(const pl_problem *problem)
{
    return pl_problem_is_matrix(problem) && pl_problem_cols(problem) >= 1 &&
           pl_problem_rows(problem) >= pl_problem_cols(problem) &&
           (problem->kind == PL_DENSE_MATRIX || elements(problem) <= MOST_SUITED_ELEMENTS);
}

bool pl_dense_start(pl_task *task, pl_error *error)
{
    pl_problem *problem = task->problem;
    const char *name = task->operation->name;
    if (!pl_problem_is_matrix(problem))
        return pl_raise(error, PL_EXIT_USAGE, "%s needs a matrix, not a scene or a graph", name);
    int64_t rows = pl_problem_rows(problem);
    int64_t cols = pl_problem_cols(problem);
    bool sparse = problem->kind == PL_SPARSE_MATRIX;
    if (rows < cols)
        return pl_raise(error, PL_EXIT_USAGE,
                        "%s needs at least as many rows as columns, not %" PRId64 " x %" PRId64,
                        name, rows, cols);
    if (sparse && elements(problem) > MOST_DENSIFIED_ELEMENTS)
        return pl_raise(error, PL_EXIT_USAGE,
                        "%s holds its matrix in full, and %" PRId64 " x %" PRId64 " is too large",
                        name, rows, cols);
    if (sparse) {
        pl_problem_densify(problem);
        pl_problem_round(problem, task->precision); /* duplicates have been summed */
    }

    pl_dense_task *data = task->data = PL_NEW(pl_dense_task, 1);
    data->a = &problem->dense;
    data->was_sparse = sparse;
    task->may_refuse = problem->truth.may_refuse;
    task->condition = problem->truth.condition;
    return true;
}

/* Each unknown adds as much to b as any other, so that none can be wrong unnoticed. */
static double *balanced_solutions(const pl_extended *weights, int64_t n, int64_t count,
                                  uint64_t key)
{
    pl_extended least = LDBL_MAX;
    pl_extended most = 0;
    for (int64_t j = 0; j < n; j++) {
        least = fminl(least, weights[j]);
        most = fmaxl(most, weights[j]);
    }
    pl_extended middle = sqrtl(least) * sqrtl(most);
    double *x = PL_NEW(double, (n * count));
    for (int64_t k = 0; k < n * count; k++)
        x[k] = (double)(pl_random_signed(key, k) * middle / weights[k % n]);
    return x;
}

static void add_noise(pl_dense *b, uint64_t key)
{
#pragma omp parallel for if (b->rows * b->cols > PL_PARALLEL_WORK)
    for (int64_t k = 0; k < b->cols; k++) {
        double *column = pl_column(b, k);
        double size = (double)(pl_norm(column, b->rows) / sqrtl((pl_extended)b->rows));
        for (int64_t i = 0; i < b->rows; i++)
            column[i] += (size > 0 ? size : 1) * pl_random_signed(key, k * b->rows + i);
    }
}

static void fill_rhs(const pl_task *task, const pl_extended *weights, bool inconsistent,
                     pl_dense *b)
{
    const pl_dense *a = &task->problem->dense;
    int m = (int)a->rows;
    int n = (int)a->cols;
    if (n > 0) {
        double *x = balanced_solutions(weights, n, b->cols, pl_random_key(task->seed, "solution"));
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, (int)b->cols, n, 1, a->values, m,
                    x, n, 0, b->values, m);
        free(x);
    }
    if (inconsistent)
        add_noise(b, pl_random_key(task->seed, "noise"));
    pl_round_reals(task->precision, b->values, b->rows * b->cols);
}

/* A huge entry is finite, but with a tiny matrix its solution is not. */
static void spoil_rhs(const pl_task *task, pl_dense *b)
{
    const pl_spec *spec = &task->spec;
    int64_t side = pl_spec_integer(spec, "side", b->cols);
    double *entry = pl_column(b, (side < b->cols ? side : b->cols) - 1) + b->rows / 2;
    if (pl_spec_is(spec, "b", "nan"))
        *entry = NAN;
    if (pl_spec_is(spec, "b", "inf"))
        *entry = INFINITY;
    if (pl_spec_is(spec, "b", "huge"))
        *entry = task->precision == PL_F64 ? 0x1p400 : 0x1p50;
}

/* A matrix that is not finite gets a b that is, so that only the factorisation can notice. */
static pl_dense new_rhs(const pl_task *task, const pl_extended *weights, bool inconsistent,
                        bool finite)
{
    const pl_spec *spec = &task->spec;
    pl_dense b = {task->problem->dense.rows, pl_spec_integer(spec, "rhs", 1), NULL};
    b.values = PL_NEW(double, (b.rows * b.cols));
    if (pl_spec_is(spec, "b", "zero") || b.rows == 0)
        return b;
    if (finite)
        fill_rhs(task, weights, inconsistent, &b);
    for (int64_t k = 0; !finite && k < b.rows * b.cols; k++)
        b.values[k] = 1;
    spoil_rhs(task, &b);
    return b;
}

static void pad_arrays(pl_task *task)
{
    static const char *const names[] = {[PL_DENSE_A] = "a", [PL_DENSE_B] = "b", [PL_DENSE_X] = "x"};
    const pl_spec *spec = &task->spec;
    for (int i = 0; i < PL_COUNT(names); i++)
        if (!pl_spec_text(spec, "padded", NULL) || pl_spec_is(spec, "padded", names[i]))
            task->arrays[i].padding = pl_spec_integer(spec, "pad", 0);
}

void pl_dense_declare(pl_task *task, const pl_extended *weights, bool inconsistent)
{
    pl_dense_task *data = task->data;
    const pl_spec *spec = &task->spec;
    const pl_dense *a = data->a;
    const pl_dense *own = &task->problem->rhs;
    bool finite = pl_all_finite(a->values, a->rows * a->cols);
    data->own_rhs = own->values && own->rows == a->rows && !pl_spec_text(spec, "b", NULL) &&
                    pl_spec_integer(spec, "rhs", own->cols) == own->cols;
    data->b = data->own_rhs ? *own : new_rhs(task, weights, inconsistent, finite);

    const pl_dense *b = &data->b;
    if (a->cols > 0 && !(finite && pl_all_finite(b->values, b->rows * b->cols))) {
        /* A NaN may as well show up as a bad pivot, or as a lack of rank. */
        task->expected = PL_NOT_FINITE;
        task->may_refuse = true;
    }

    bool may_overwrite = !pl_spec_is(spec, "overwrite", "no");
    pl_array *arrays = task->arrays;
    arrays[PL_DENSE_A] = (pl_array){"A",     PL_VALUES,         a->rows,
                                    a->cols, .data = a->values, .may_overwrite = may_overwrite};
    arrays[PL_DENSE_B] = (pl_array){"b", PL_INPUT, b->rows, b->cols, .data = b->values};
    arrays[PL_DENSE_X] = (pl_array){"x", PL_OUTPUT, a->cols, b->cols, .data = NULL};
    pad_arrays(task);
}

bool pl_dense_too_slow_to_time(const pl_task *task)
{
    return task->flops > MOST_TIMED_FLOPS || elements(task->problem) > MOST_TIMED_ELEMENTS;
}

void pl_dense_accept_answer(pl_task *task, pl_status status)
{
    pl_dense *answer = &((pl_dense_task *)task->data)->answer;
    double largest = task->precision == PL_F64 ? DBL_MAX : FLT_MAX;
    for (int64_t k = 0; status == PL_OK && k < answer->rows * answer->cols; k++)
        if (fabs(answer->values[k]) > largest)
            status = PL_NOT_FINITE;
    if (status == PL_OK)
        return;
    free(answer->values);
    answer->values = NULL;
    task->may_refuse |= pl_status_is_numerical(status);
    task->note = "the reference has no answer, so the verdict rests on the residual";
}

void pl_dense_release(pl_task *task)
{
    pl_dense_task *data = task->data;
    if (!data)
        return;
    if (!data->own_rhs)
        free(data->b.values);
    free(data->answer.values);
    free(data->masked_a);
    pl_qr_factor_destroy(data->qr);
    free(data->slack);
    free(data);
    task->data = NULL;
}

pl_dense_shape pl_dense_shape_of(const pl_task *task)
{
    const pl_array *a = &task->arrays[PL_DENSE_A];
    return (pl_dense_shape){
        task->precision, a->rows, a->cols,
        task->arrays[PL_DENSE_B].cols + pl_spec_integer(&task->spec, "spare", 0), a->may_overwrite};
}

static int64_t leading_dimension(const pl_run *run, int index)
{
    const pl_array *array = &run->task->arrays[index];
    return array->rows + array->padding > 0 ? array->rows + array->padding : 1;
}

pl_status pl_dense_values(pl_run *run)
{
    return pl_factorize(run->plan, run->array[PL_DENSE_A], leading_dimension(run, PL_DENSE_A));
}

pl_status pl_dense_solve(pl_run *run)
{
    return pl_solve(run->plan, run->task->arrays[PL_DENSE_B].cols, run->array[PL_DENSE_B],
                    leading_dimension(run, PL_DENSE_B), run->array[PL_DENSE_X],
                    leading_dimension(run, PL_DENSE_X));
}

pl_dense pl_dense_solution(const pl_run *run)
{
    const pl_array *x = &run->task->arrays[PL_DENSE_X];
    return (pl_dense){x->rows, x->cols, run->result[PL_DENSE_X]};
}

void pl_dense_measure(pl_verdict *verdict, const char *name, pl_measure measure, double limit)
{
    pl_verdict_measure(verdict, name, measure.value, limit,
                       "row %" PRId64 " of right-hand side %" PRId64 ", counting from 0",
                       measure.row, measure.col);
}

void pl_dense_judge_forward(const pl_run *run, pl_verdict *verdict)
{
    const pl_task *task = run->task;
    const pl_dense_task *data = task->data;
    const pl_truth *truth = &task->problem->truth;
    pl_dense x = pl_dense_solution(run);
    if (data->answer.values && task->condition > 0) {
        pl_measure error = pl_forward_error(&x, &data->answer, task->condition, data->slack,
                                            pl_roundoff(task->precision));
        pl_dense_measure(verdict, "forward_error", error, pl_dense_limit(x.rows));
    }

    const pl_dense *exact = &truth->solution;
    if (task->precision != PL_F64 || !data->own_rhs || exact->rows != x.rows ||
        exact->cols != x.cols)
        return;
    if (truth->tolerance > 0)
        pl_dense_measure(verdict, "relative_error", pl_relative_error(&x, exact), truth->tolerance);
    if (truth->digits > 0)
        pl_dense_measure(verdict, "coefficient_error", pl_coefficient_error(&x, exact),
                         pow(10, -truth->digits));
}
