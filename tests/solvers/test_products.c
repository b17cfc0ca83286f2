/* The sparse products of the cpu solver, through the C API. */
#include "tests/solvers/support.h"

#include <omp.h>

static void small_exact_products(void **state)
{
    const int32_t row_start[] = {0, 2, 4};
    const int32_t column[] = {0, 1, 1, 2};
    const double counting[] = {1, 2, 3, 4};
    const double ones[] = {1, 1, 1, 1};
    pl_sparse_pattern pattern = {PL_F64, 2, 4, 1, 1, 4, row_start, column};
    double y[4] = {0};
    pl_plan *plan = NULL;

    assert_ok(pl_spmv_create(*state, &pattern, &plan));
    assert_ok(pl_set_values(plan, counting));
    assert_ok(pl_multiply(plan, counting, y, PL_ACCUMULATE));
    assert_ok(pl_wait(plan, NULL));
    assert_true(y[0] == 5 && y[1] == 18);
    assert_ok(pl_set_values(plan, ones));
    assert_ok(pl_multiply(plan, counting, y, PL_OVERWRITE));
    assert_ok(pl_wait(plan, NULL));
    assert_true(y[0] == 3 && y[1] == 5);
    pl_plan_destroy(plan);

    y[3] = NAN;
    assert_ok(pl_spmv_t_create(*state, &pattern, &plan));
    assert_ok(pl_set_values(plan, counting));
    assert_ok(pl_multiply(plan, counting, y, PL_OVERWRITE));
    assert_ok(pl_wait(plan, NULL));
    assert_true(y[0] == 1 && y[1] == 8 && y[2] == 8 && y[3] == 0);
    pl_plan_destroy(plan);
}

/* Unsorted, with duplicates, empty rows and one long row. */
static pl_sparse_pattern random_pattern(uint64_t *seed, int rows, int cols, int height, int width)
{
    int32_t *start = new_array(rows + 1, sizeof *start);
    for (int row = 0; row < rows && cols > 0; row++)
        start[row + 1] = start[row] + (row == rows / 2 ? 300 : random_below(seed, 6));
    int32_t *column = new_array(start[rows], sizeof *column);
    for (int block = 0; block < start[rows]; block++)
        column[block] = random_below(seed, cols);
    return (pl_sparse_pattern){PL_F64, rows, cols, height, width, start[rows], start, column};
}

static void free_pattern(pl_sparse_pattern pattern)
{
    test_free((void *)pattern.row_start);
    test_free((void *)pattern.column);
}

static double *random_integers(uint64_t *seed, int64_t count)
{
    double *values = random_reals(seed, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = round(4 * values[i]);
    return values;
}

static void add_plain_product(const pl_sparse_pattern *a, const double *values, bool transposed,
                              const double *x, double *y)
{
    int size = a->block_height * a->block_width;
    for (int64_t row = 0; row < a->block_rows; row++) {
        for (int entry = a->row_start[row] * size; entry < a->row_start[row + 1] * size; entry++) {
            int64_t i = row * a->block_height + entry % size / a->block_width;
            int64_t j = a->column[entry / size] * a->block_width + entry % a->block_width;
            y[transposed ? j : i] += values[entry] * x[transposed ? i : j];
        }
    }
}

static void check_product(pl_context *context, uint64_t *seed, const pl_sparse_pattern *a,
                          bool transposed)
{
    int64_t sides[] = {a->block_cols * a->block_width, a->block_rows * a->block_height};
    int64_t entries = a->blocks * a->block_height * a->block_width;
    int64_t inputs = sides[transposed];
    int64_t outputs = sides[!transposed];
    double *numbers = random_integers(seed, entries + inputs + outputs);
    double *expected = numbers + entries + inputs;
    void *values = typed_copy(a->precision, numbers, entries);
    void *x = typed_copy(a->precision, numbers + entries, inputs);
    void *y = typed_copy(a->precision, expected, outputs);
    add_plain_product(a, numbers, transposed, numbers + entries, expected);

    pl_plan *plan = NULL;
    assert_ok((transposed ? pl_spmv_t_create : pl_spmv_create)(context, a, &plan));
    assert_ok(pl_set_values(plan, values));
    assert_ok(pl_multiply(plan, x, y, PL_ACCUMULATE));
    assert_ok(pl_wait(plan, NULL));
    assert_at_most(relative_error(a->precision, y, expected, outputs), 0);
    pl_plan_destroy(plan);
    test_free(numbers);
    test_free(values);
    test_free(x);
    test_free(y);
}

static void random_integer_products_are_exact(void **state)
{
    const int shapes[][2] = {{1, 1}, {1, 1}, {2, 3}, {3, 2}, {3, 3}, {2, 9}, {5, 1}};
    const int sizes[] = {0, 1, 2, 17, 3000};
    uint64_t seed = 3;
    omp_set_num_threads(3);
    for (int trial = 0; trial < 200; trial++) {
        const int *shape = shapes[trial % COUNT(shapes)];
        int rows = sizes[random_below(&seed, COUNT(sizes))];
        int cols = sizes[random_below(&seed, COUNT(sizes))];
        pl_sparse_pattern pattern = random_pattern(&seed, rows, cols, shape[0], shape[1]);
        pattern.precision = trial % 2 ? PL_F32 : PL_F64;
        check_product(*state, &seed, &pattern, false);
        check_product(*state, &seed, &pattern, true);
        free_pattern(pattern);
    }
}

static void bits_do_not_depend_on_the_threads(void **state)
{
    enum { SIZE = 40000 };
    uint64_t seed = 4;
    pl_sparse_pattern pattern = random_pattern(&seed, SIZE, SIZE, 1, 1);
    double *values = random_reals(&seed, pattern.blocks);
    double *y = new_array(2 * SIZE, sizeof *y);
    for (int run = 0; run < 2; run++) {
        pl_plan *plan = NULL;
        omp_set_num_threads(1 + 4 * run);
        assert_ok(pl_spmv_t_create(*state, &pattern, &plan));
        assert_ok(pl_set_values(plan, values));
        assert_ok(pl_multiply(plan, values, y + run * SIZE, PL_OVERWRITE));
        pl_plan_destroy(plan);
    }
    assert_memory_equal(y, y + SIZE, SIZE * sizeof *y);
    test_free(values);
    test_free(y);
    free_pattern(pattern);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_exact_products),
        cmocka_unit_test(random_integer_products_are_exact),
        cmocka_unit_test(bits_do_not_depend_on_the_threads),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
