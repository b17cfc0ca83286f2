/* hessian, the block Schur step and pcg of the cpu solver, through the C API. The conformance suite
 * judges their numbers at large; these are the exact cases, and what it cannot see. */
#include "tests/solvers/support.h"

#include <omp.h>

/* Variables x (1), y (2) and a fixed z (1). Factor 0 has two rows on y and x, with an information
 * matrix; factor 1 is inactive; factor 2 has one row on x twice and on z, with weight 4. */
static const pl_jacobian_pattern small = {
    .precision = PL_F64,
    .variables = 3,
    .factors = 3,
    .blocks = 6,
    .variable_size = (const int32_t[]){1, 2, 1},
    .factor_size = (const int32_t[]){2, 1, 1},
    .factor_start = (const int32_t[]){0, 2, 3, 6},
    .variable = (const int32_t[]){1, 0, 1, 0, 2, 0},
    .fixed = (const int32_t[]){0, 0, 1},
    .rows = 4,
    .cols = 4,
    .entries = 11,
    .information_entries = 6,
};

static const pl_jacobian_values small_values = {
    .blocks = (const double[]){1, 2, 0, 1, 3, 1, NAN, NAN, 1, NAN, 2},
    .residuals = (const double[]){1, -1, NAN, 2},
    .information = (const double[]){2, 1, 1, 1, NAN, 1},
    .weights = (const double[]){1, 0, 4},
};

static void a_small_hessian_is_exact(void **state)
{
    const int64_t expected_start[] = {0, 1, 3, 6, 7};
    const int64_t expected_row[] = {0, 0, 1, 0, 1, 2, 3};
    const double expected_gradient[] = {27, 1, 2, 0};
    const double expected[][7] = {
        {61, 7, 2, 18, 5, 13, 1}, {122, 7, 4, 18, 5, 26, 2}, {63, 7, 4, 18, 5, 15, 3}};
    const pl_damping dampings[] = {{PL_DAMP_DIAGONAL, 1}, {PL_DAMP_IDENTITY, 2}};
    int64_t nonzeros = 0;
    int64_t start[5];
    int64_t row[7];
    double values[7];
    double gradient[4];
    pl_plan *plan = NULL;
    assert_ok(
        pl_hessian_create(*state, &small, &(pl_hessian_options){true, true}, &nonzeros, &plan));
    assert_int_equal(nonzeros, 7);
    assert_ok(pl_hessian_pattern(plan, start, row));
    assert_ok(pl_set_jacobian(plan, &small_values));
    for (int i = 0; i < COUNT(expected); i++) {
        if (i > 0)
            assert_ok(pl_set_damping(plan, dampings[i - 1]));
        assert_ok(pl_hessian_values(plan, values, gradient));
        assert_ok(pl_wait(plan, NULL));
        assert_at_most(relative_error(PL_F64, values, expected[i], 7), 0);
    }
    assert_at_most(relative_error(PL_F64, gradient, expected_gradient, 4), 0);
    assert_memory_equal(start, expected_start, sizeof start);
    assert_memory_equal(row, expected_row, sizeof row);
    pl_plan_destroy(plan);
}

static void a_small_step_is_the_same_whatever_is_eliminated(void **state)
{
    const double expected[] = {-2.0 / 3, -7.0 / 3, 5.0 / 3, 0}; /* makes every residual zero */
    for (int kept = 1; kept <= 3; kept++) {
        double step[4];
        pl_plan *plan = NULL;
        assert_ok(pl_block_schur_create(*state, &small, kept, &plan));
        assert_ok(pl_set_jacobian(plan, &small_values));
        assert_ok(pl_set_damping(plan, (pl_damping){PL_DAMP_IDENTITY, 0}));
        assert_ok(pl_schur_solve(plan, NULL, step));
        assert_ok(pl_wait(plan, NULL));
        assert_at_most(relative_error(PL_F64, step, expected, 4), 1e-13);
        pl_plan_destroy(plan);
    }
}

static void bad_jacobians_are_named(void **state)
{
    pl_plan *plan = NULL;
    assert_int_equal(pl_block_schur_create(*state, &small, 0, &plan), PL_MISUSE);
    assert_mentions(*state, "factor 0 has two eliminated variables, 1 and 0");
    pl_jacobian_pattern pattern = small;
    pattern.entries = 12;
    assert_int_equal(pl_hessian_create(*state, &pattern, NULL, NULL, &plan), PL_MISUSE);
    assert_mentions(*state, "entries is 12, but the pattern's sizes give 11");
    pattern.variable_size = (const int32_t[]){1, 17, 1};
    assert_int_equal(pl_hessian_create(*state, &pattern, NULL, NULL, &plan), PL_UNSUPPORTED);
    assert_mentions(*state, "variable_size[1] is 17");

    pattern = small;
    pattern.information_entries = 0;
    assert_ok(pl_hessian_create(*state, &pattern, NULL, NULL, &plan));
    assert_int_equal(pl_set_jacobian(plan, &small_values), PL_MISUSE);
    assert_mentions(*state, "information_entries is 0");
    pl_jacobian_values values = small_values;
    values.information = NULL;
    values.weights = (const double[]){1, 0, -1};
    assert_ok(pl_set_jacobian(plan, &values));
    assert_int_equal(pl_wait(plan, NULL), PL_NOT_FINITE);
    pl_plan_destroy(plan);
}

/* The five-point Laplacian of a grid, which is a chain if it has one line. */
typedef struct grid {
    pl_sparse_pattern pattern;
    double *values;
} grid;

static grid make_grid(int length, int lines)
{
    int size = length * lines;
    int32_t *start = new_array(size + 1, sizeof *start);
    int32_t *column = new_array(5 * size, sizeof *column);
    double *values = new_array(5 * size, sizeof *values);
    int count = 0;
    for (int i = 0; i < size; i++) {
        const int others[] = {i, i % length ? i - 1 : -1, (i + 1) % length ? i + 1 : -1, i - length,
                              i + length};
        for (int k = 0; k < COUNT(others); k++) {
            if (others[k] < 0 || others[k] >= size)
                continue;
            column[count] = others[k];
            values[count++] = k > 0 ? -1 : 2 + 2 * (lines > 1);
        }
        start[i + 1] = count;
    }
    return (grid){{PL_F64, size, size, 1, 1, count, start, column}, values};
}

static void free_grid(grid matrix)
{
    test_free((void *)matrix.pattern.row_start);
    test_free((void *)matrix.pattern.column);
    test_free(matrix.values);
}

static int64_t solve_grid(pl_context *context, grid matrix, double *x)
{
    uint64_t seed = 12;
    double *b = random_reals(&seed, matrix.pattern.block_rows);
    pl_plan *plan = NULL;
    pl_outcome outcome;
    assert_ok(pl_pcg_create(context, &matrix.pattern, &plan));
    assert_ok(pl_set_values(plan, matrix.values));
    assert_ok(pl_pcg_solve(plan, NULL, b, x));
    assert_ok(pl_wait(plan, &outcome));
    pl_plan_destroy(plan);
    test_free(b);
    return outcome.iterations;
}

/* Block-Jacobi needs as many iterations as a chain has links, and a wrong level would hide behind
 * the convergence of conjugate gradients. */
static void elimination_inverts_chains_and_strips(void **state)
{
    const int shapes[][2] = {{1, 1}, {300, 1}, {40000, 1}, {3000, 3}, {30, 30}};
    for (int i = 0; i < COUNT(shapes); i++) {
        grid matrix = make_grid(shapes[i][0], shapes[i][1]);
        int64_t size = matrix.pattern.block_rows;
        double *x = new_array(2 * size, sizeof *x);
        for (int run = 0; run < 2; run++) {
            omp_set_num_threads(1 + 2 * run);
            assert_in_range(solve_grid(*state, matrix, x + run * size), 1, 2);
        }
        assert_memory_equal(x, x + size, size * sizeof *x);
        test_free(x);
        free_grid(matrix);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_hessian_is_exact),
        cmocka_unit_test(a_small_step_is_the_same_whatever_is_eliminated),
        cmocka_unit_test(bad_jacobians_are_named),
        cmocka_unit_test(elimination_inverts_chains_and_strips),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
