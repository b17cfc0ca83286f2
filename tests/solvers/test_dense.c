/* Cholesky and QR of the cpu solver, through the C API. */
#include "tests/solvers/support.h"

typedef pl_status dense_create(pl_context *, const pl_dense_shape *, pl_plan **);

static dense_create *const both_methods[] = {pl_cholesky_create, pl_qr_create};
static const double textbook[] = {4, 12, -16, 0, 12, 37, -43, 0, -16, -43, 98, 0, 0, 0, 0, 1};
static const double ones[] = {1, 1, 1, 1};

typedef struct dense_case {
    pl_precision precision;
    int64_t rows, cols;
    const double *a, *b;
} dense_case;

static pl_status solve_case(pl_context *context, dense_create *create, dense_case given, double *x,
                            pl_outcome *outcome)
{
    pl_dense_shape shape = {given.precision, given.rows, given.cols, 1, false};
    void *a = typed_copy(given.precision, given.a, given.rows * given.cols);
    void *b = typed_copy(given.precision, given.b, given.rows);
    void *solution = new_array(given.cols, sizeof(double));
    pl_plan *plan = NULL;
    assert_ok(create(context, &shape, &plan));
    assert_ok(pl_factorize(plan, a, given.rows));
    assert_ok(pl_solve(plan, 1, b, given.rows, solution, given.cols));
    pl_status status = pl_wait(plan, outcome);
    pl_widen_reals(given.precision, solution, 0, given.cols, x);
    pl_plan_destroy(plan);
    test_free(a);
    test_free(b);
    test_free(solution);
    return status;
}

static void textbook_system_at_every_scale(void **state)
{
    const double expected[] = {113.75 / 3, -31.0 / 3, 5.0 / 3, 1};
    const struct {
        pl_precision precision;
        int exponent;
    } scales[] = {{PL_F64, 0}, {PL_F64, 1016}, {PL_F64, -1070},
                  {PL_F32, 0}, {PL_F32, 120},  {PL_F32, -145}};
    for (int i = 0; i < COUNT(scales) * COUNT(both_methods); i++) {
        pl_precision precision = scales[i / 2].precision;
        double a[16];
        double b[4];
        double x[4];
        for (int j = 0; j < 16; j++)
            a[j] = ldexp(textbook[j], scales[i / 2].exponent);
        for (int j = 0; j < 4; j++)
            b[j] = ldexp(1, scales[i / 2].exponent);
        assert_ok(
            solve_case(*state, both_methods[i % 2], (dense_case){precision, 4, 4, a, b}, x, NULL));
        assert_at_most(relative_error(PL_F64, x, expected, 4), precision == PL_F64 ? 1e-11 : 1e-6);
    }
}

static void inconsistent_least_squares(void **state)
{
    const double expected[] = {-1.143410852713177, 0.4031007751937981};
    double x[2];
    assert_ok(
        solve_case(*state, pl_qr_create, (dense_case){PL_F64, 4, 2, textbook, ones}, x, NULL));
    assert_at_most(relative_error(PL_F64, x, expected, 2), 1e-11);
}

static void bad_pivots_are_named(void **state)
{
    const double matrices[][9] = {
        {1, 0, 0, 0, 1, 0, 0, 0, 0},
        {1, 0, 0, 0, 1, 0, 0, 0, -1},
        {1e-300, 0, 1e300, 0, 1, 0, 1e300, 0, 1}, /* its last pivot overflows */
    };
    for (int i = 0; i < COUNT(matrices); i++) {
        double x[3];
        pl_outcome outcome;
        dense_case given = {PL_F64, 3, 3, matrices[i], ones};
        assert_int_equal(solve_case(*state, pl_cholesky_create, given, x, &outcome),
                         PL_NOT_POSITIVE_DEFINITE);
        assert_int_equal(outcome.pivot, 3);
        assert_mentions(*state, "pivot 3");
    }
}

static void numbers_that_are_not_finite_fail(void **state)
{
    const int places[] = {0, 2, 15, 17}; /* the last is in b */
    for (int i = 0; i < 4 * COUNT(places); i++) {
        double system[20];
        double x[4];
        memcpy(system, textbook, sizeof textbook);
        memcpy(system + 16, ones, sizeof ones);
        system[places[i / 4]] = i & 1 ? NAN : INFINITY;
        dense_case given = {PL_F64, 4, 4, system, system + 16};
        assert_int_equal(solve_case(*state, both_methods[i / 2 % 2], given, x, NULL),
                         PL_NOT_FINITE);
    }
}

static void a_solution_that_overflows_fails(void **state)
{
    for (int i = 0; i < COUNT(both_methods); i++) {
        double x = 0;
        dense_case given = {PL_F32, 1, 1, &(double){1e-30}, &(double){1e30}};
        assert_int_equal(solve_case(*state, both_methods[i], given, &x, NULL), PL_NOT_FINITE);
    }
}

/* The same matrix, with columns of very different sizes, solves until one depends on others. */
static void dependent_columns_are_refused(void **state)
{
    const double weights[][2] = {{1, 0}, {0, 0}, {0.3, 0}, {0.7, -1.1}};
    uint64_t seed = 1;
    for (int trial = 0; trial < 80; trial++) {
        int n = 3 + random_below(&seed, 40);
        int m = 2 * n + random_below(&seed, 200);
        double *a = random_reals(&seed, m * n);
        double *b = random_reals(&seed, m);
        double x[43];
        for (int i = 0; i < m; i++)
            a[2 * m + i] *= 1e-20;
        dense_case given = {trial / 4 % 2 ? PL_F32 : PL_F64, m, n, a, b};
        assert_ok(solve_case(*state, pl_qr_create, given, x, NULL));
        for (int i = 0; i < m; i++)
            a[(n - 1) * m + i] = weights[trial % 4][0] * a[i] + weights[trial % 4][1] * a[m + i];
        assert_int_equal(solve_case(*state, pl_qr_create, given, x, NULL), PL_RANK_DEFICIENT);
        test_free(a);
        test_free(b);
    }
}

/* A well-conditioned matrix with padded columns. What must not be read is NaN. */
static double *padded_matrix(uint64_t *seed, int m, int n, bool symmetric)
{
    double *a = random_reals(seed, (m + 1) * n);
    for (int j = 0; j < n; j++) {
        a[j * (m + 1) + j] += n + 1;
        a[j * (m + 1) + m] = NAN;
        for (int i = 0; symmetric && i < j; i++)
            a[j * (m + 1) + i] = NAN;
    }
    return a;
}

static void check_random_system(pl_plan *plan, uint64_t *seed, int m, int n, bool symmetric)
{
    int count = 1 + random_below(seed, 3);
    double *a = padded_matrix(seed, m, n, symmetric);
    double *expected = random_reals(seed, (n + 2) * count);
    double *b = new_array((m + 3) * count, sizeof *b);
    double *x = typed_copy(PL_F64, expected, (n + 2) * count); /* the padding must survive */
    for (int k = 0; k < count; k++) {
        memset(x + k * (n + 2), 0xFF, n * sizeof *x);
        for (int j = 0; j < n; j++)
            for (int i = 0; i < m; i++)
                b[k * (m + 3) + i] += expected[k * (n + 2) + j] *
                                      a[symmetric && i < j ? i * (m + 1) + j : j * (m + 1) + i];
    }
    assert_ok(pl_factorize(plan, a, m + 1));
    assert_ok(pl_solve(plan, count, b, m + 3, x, n + 2));
    assert_ok(pl_wait(plan, NULL));
    assert_at_most(relative_error(PL_F64, x, expected, (n + 2) * count), 400 * 0x1p-52);
    test_free(a);
    test_free(b);
    test_free(x);
    test_free(expected);
}

static void random_systems_reuse_a_plan(void **state)
{
    const int sizes[] = {0, 1, 2, 3, 7, 10, 31, 32, 33, 65, 100};
    uint64_t seed = 2;
    for (int i = 0; i < COUNT(sizes) * COUNT(both_methods); i++) {
        bool symmetric = i % 2 == 0;
        int n = sizes[i / 2];
        int m = symmetric ? n : 16 * n;
        pl_plan *plan = NULL;
        assert_ok(both_methods[i % 2](*state, &(pl_dense_shape){PL_F64, m, n, 3, false}, &plan));
        for (int repeat = 0; repeat < 3; repeat++)
            check_random_system(plan, &seed, m, n, symmetric);
        pl_plan_destroy(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(textbook_system_at_every_scale),
        cmocka_unit_test(inconsistent_least_squares),
        cmocka_unit_test(bad_pivots_are_named),
        cmocka_unit_test(numbers_that_are_not_finite_fail),
        cmocka_unit_test(a_solution_that_overflows_fails),
        cmocka_unit_test(dependent_columns_are_refused),
        cmocka_unit_test(random_systems_reuse_a_plan),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
