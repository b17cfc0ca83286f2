/* The spmv, spmv-t and normal operations: y += A x, y += A' x and y += A' A x. */
#include "reference/product.h"

#include "common/memory.h"
#include "harness/operations/sparse.h"
#include "problems/random.h"

#include <inttypes.h>
#include <stdlib.h>

enum { X = PL_SPARSE_ARRAYS, Y };

/* A prime, so that infinities fall on every place in a block or a vector register. */
enum { INFINITY_SPACING = 101 };

/* CHOLMOD multiplies on one core, from a copy of its own. Past this, that costs seconds a case. */
static const double MOST_TIMED_GENERATED_ENTRIES = 0x1p24;

typedef struct product_task {
    double *x;
    double *y; /* at the start; NULL when the product overwrites it */
    pl_sum *sums;
    const double *known; /* the problem's own answer, without the starting y; may be NULL */
} product_task;

static const pl_parameter parameters[] = {
    {"update", "accumulate|overwrite", .help = "whether the product is added to y"},
    {"b", "zero|nan|inf|some-inf",
     .help = "x is all zero, begins with NaN or infinity, or has infinities throughout"},
    {0},
};

static pl_product_kind kind_of(const pl_task *task)
{
    if (task->operation == &pl_normal_operation)
        return PL_NORMAL_PRODUCT;
    return task->operation == &pl_spmv_operation ? PL_PLAIN_PRODUCT : PL_TRANSPOSED_PRODUCT;
}

static bool plain_offered_by(const pl_solver *solver)
{
    return solver->spmv != NULL;
}

static bool transposed_offered_by(const pl_solver *solver)
{
    return solver->spmv_t != NULL;
}

static bool normal_offered_by(const pl_solver *solver)
{
    return solver->normal != NULL;
}

static bool suits(const pl_problem *problem)
{
    return problem->kind == PL_SPARSE_MATRIX;
}

/* No entry is zero, so that every dropped term shows. */
static double *random_vector(const pl_task *task, const char *use, int64_t size)
{
    static const double small_integers[] = {-2, -1, 1, 2};
    uint64_t key = pl_random_key(task->seed, use);
    double *vector = PL_NEW(double, size);
#pragma omp parallel for if (size > PL_PARALLEL_WORK)
    for (int64_t i = 0; i < size; i++) {
        double draw = pl_random_signed(key, i);
        double value = draw + copysign(0.25, draw);
        if (task->problem->truth.integers)
            value = small_integers[pl_random_below(key, i, PL_COUNT(small_integers))];
        vector[i] = task->precision == PL_F64 ? value : (float)value;
    }
    return vector;
}

static void choose_x(pl_task *task, int64_t inputs, int64_t outputs)
{
    product_task *data = task->data;
    const pl_problem *problem = task->problem;
    const pl_spec *spec = &task->spec;
    const pl_dense *known = &problem->truth.solution;
    if (problem->truth.integers && known->values && known->rows == outputs &&
        problem->rhs.rows == inputs && !pl_spec_text(spec, "b", NULL) &&
        kind_of(task) != PL_NORMAL_PRODUCT) {
        data->x = pl_duplicate(problem->rhs.values, inputs, sizeof(double));
        data->known = known->values;
        return;
    }
    data->x =
        pl_spec_is(spec, "b", "zero") ? PL_NEW(double, inputs) : random_vector(task, "x", inputs);
    /* The first entry, since that is where padded formats point their unused slots. */
    if (inputs > 0 && (pl_spec_is(spec, "b", "nan") || pl_spec_is(spec, "b", "inf")))
        data->x[0] = pl_spec_is(spec, "b", "nan") ? NAN : INFINITY;
    if (pl_spec_is(spec, "b", "some-inf"))
        for (int64_t i = 0; i < inputs; i += INFINITY_SPACING)
            data->x[i] = INFINITY;
}

static void declare_arrays(pl_task *task, int64_t inputs, int64_t outputs)
{
    const product_task *data = task->data;
    pl_declare_sparse(task);
    pl_declare_vector(task, X, "x", PL_INPUT, inputs, data->x);
    pl_declare_vector(task, Y, "y", data->y ? PL_UPDATED : PL_OUTPUT, outputs, data->y);
}

static bool prepare(pl_task *task, pl_error *error)
{
    pl_problem *problem = task->problem;
    if (!pl_problem_is_matrix(problem))
        return pl_raise(error, PL_EXIT_USAGE, "%s needs a matrix, not a scene or a graph",
                        task->operation->name);
    pl_problem_sparsify(problem);
    const pl_sparse *a = &problem->sparse;
    pl_product_kind kind = kind_of(task);
    int64_t inputs = kind == PL_TRANSPOSED_PRODUCT ? pl_sparse_rows(a) : pl_sparse_cols(a);
    int64_t outputs = kind == PL_PLAIN_PRODUCT ? pl_sparse_rows(a) : pl_sparse_cols(a);

    product_task *data = task->data = PL_NEW(product_task, 1);
    choose_x(task, inputs, outputs);
    if (!pl_spec_is(&task->spec, "update", "overwrite"))
        data->y = random_vector(task, "y", outputs);
    data->sums = kind == PL_NORMAL_PRODUCT
                     ? pl_exact_normal_product(a, data->x, data->y, task->precision)
                     : pl_exact_product(a, kind == PL_TRANSPOSED_PRODUCT, data->x, data->y);
    declare_arrays(task, inputs, outputs);

    /* Indices are left out of the least traffic, since an analysis may compress them away. */
    int64_t numbers = pl_sparse_entries(a) + inputs + (data->y ? 2 : 1) * outputs;
    task->size = (double)pl_sparse_entries(a);
    task->flops = (kind == PL_NORMAL_PRODUCT ? 4 : 2) * task->size;
    task->bytes = (double)numbers * (double)pl_real_size(task->precision);
    task->reference_too_slow = !task->spec.is_file && task->size > MOST_TIMED_GENERATED_ENTRIES;
    return true;
}

static void release(pl_task *task)
{
    product_task *data = task->data;
    if (!data)
        return;
    free(data->x);
    free(data->y);
    free(data->sums);
    free(data);
    task->data = NULL;
}

static pl_status structure(pl_run *run)
{
    pl_sparse_pattern pattern = pl_placed_sparse(run);
    static pl_status (*const create[])(pl_context *, const pl_sparse_pattern *, pl_plan **) = {
        [PL_PLAIN_PRODUCT] = pl_spmv_create,
        [PL_TRANSPOSED_PRODUCT] = pl_spmv_t_create,
        [PL_NORMAL_PRODUCT] = pl_normal_create,
    };
    return create[kind_of(run->task)](run->context, &pattern, &run->plan);
}

static pl_status solve(pl_run *run)
{
    const product_task *data = run->task->data;
    return pl_multiply(run->plan, run->array[X], run->array[Y],
                       data->y ? PL_ACCUMULATE : PL_OVERWRITE);
}

static void record(pl_verdict *verdict, const char *name, pl_measure measure, double limit)
{
    pl_verdict_measure(verdict, name, measure.value, limit, "y[%" PRId64 "]", measure.row);
}

static void judge(const pl_run *run, pl_verdict *verdict)
{
    const pl_task *task = run->task;
    const product_task *data = task->data;
    const double *y = run->result[Y];
    int64_t count = task->arrays[Y].rows;
    record(verdict, "rounding_error", pl_product_error(data->sums, y, count, task->precision), 1);
    if (task->problem->truth.integers)
        record(verdict, "integer_error",
               pl_integer_product_error(data->sums, y, count, task->precision), 0);
    for (int64_t i = 0; data->known && i < count; i++) {
        double error = fabs(y[i] - (data->y ? data->y[i] : 0) - data->known[i]);
        record(verdict, "known_answer_error", (pl_measure){error, i, 0}, 0);
    }
}

const pl_operation pl_spmv_operation = {
    .name = "spmv",
    .parameters = parameters,
    .headline = PL_TIME_SOLVE,
    .offered_by = plain_offered_by,
    .suits = suits,
    .prepare = prepare,
    .release = release,
    .structure = structure,
    .values = pl_set_sparse_values,
    .solve = solve,
    .judge = judge,
};

const pl_operation pl_spmv_t_operation = {
    .name = "spmv-t",
    .parameters = parameters,
    .headline = PL_TIME_SOLVE,
    .offered_by = transposed_offered_by,
    .suits = suits,
    .prepare = prepare,
    .release = release,
    .structure = structure,
    .values = pl_set_sparse_values,
    .solve = solve,
    .judge = judge,
};

const pl_operation pl_normal_operation = {
    .name = "normal",
    .parameters = parameters,
    .headline = PL_TIME_SOLVE,
    .offered_by = normal_offered_by,
    .suits = suits,
    .prepare = prepare,
    .release = release,
    .structure = structure,
    .values = pl_set_sparse_values,
    .solve = solve,
    .judge = judge,
};
