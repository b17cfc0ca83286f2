/* The reference's Cholesky answers, and the measures that tell right from subtly wrong. */
#include "tests/reference/matrices.h"

#include "reference/cholesky.h"
#include "reference/dense_error.h"

typedef struct linear_system {
    pl_dense a, b, x;
    double condition;
} linear_system;

/* Rows and columns are scaled by factors from 1 down to 1 / grading. */
static linear_system solved_system(int n, double condition, double scale, double grading)
{
    pl_dense root = conditioned_matrix(n, n, sqrt(condition), sqrt(scale));
    pl_dense x = random_matrix(n, 3, 7);
    for (int j = 0; j < n; j++) {
        double weight = pow(grading, -(double)j / n);
        cblas_dscal(n, weight, pl_column(&root, j), 1);
        cblas_dscal(3, 1 / weight, x.values + j, n);
    }
    linear_system s = {.a = product_of(&root, true, &root)};
    for (int j = 0; j < n; j++)
        cblas_dcopy(j, s.a.values + j, n, pl_column(&s.a, j), 1);
    s.b = product_of(&s.a, false, &x);
    s.x = copy_of(&s.b);

    int64_t pivot = 0;
    pl_cholesky_factor *factor = pl_cholesky_factor_create(n);
    assert_int_equal(pl_cholesky_factor_compute(factor, &s.a, &pivot), PL_OK);
    assert_int_equal(pl_cholesky_factor_solve(factor, &s.x), PL_OK);
    s.condition = pl_cholesky_condition(factor, &s.a);
    pl_cholesky_factor_destroy(factor);
    free(root.values);
    free(x.values);
    return s;
}

static void free_system(linear_system *s)
{
    free(s->a.values);
    free(s->b.values);
    free(s->x.values);
}

static double share_of_limit(const linear_system *s)
{
    return pl_cholesky_backward_error(&s->a, &s->b, &s->x, U64).value / pl_dense_limit(s->a.cols);
}

static void right_answers_score_under_half(void **state)
{
    (void)state;
    const int sizes[] = {2, 9, 130};
    const double conditions[] = {2, 3e7, 1e13};
    const double scales[] = {1, 1e-290, 1e290};
    for (int k = 0; k < 27; k++) {
        int n = sizes[k % 3];
        double condition = conditions[k / 3 % 3];
        linear_system s = solved_system(n, condition, scales[k / 9], 1);
        assert_true(share_of_limit(&s) < 0.5);
        assert_true(s.condition > condition / 3 && s.condition < condition * 1.1);

        pl_dense other = copy_of(&s.b);
        pl_dense factor = copy_of(&s.a);
        LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', n, 3, factor.values, n, other.values, n);
        double forward = pl_forward_error(&other, &s.x, s.condition, NULL, U64).value;
        assert_true(forward < pl_dense_limit(n) / 2);
        free(other.values);
        free(factor.values);
        free_system(&s);
    }
}

static void lapack_takes_over_from_cholmod(void **state)
{
    (void)state;
    int n = 1030;
    linear_system s = {.a = random_matrix(n, n, 1), .b = random_matrix(n, 1, 2)};
    for (int j = 0; j < n; j++) {
        cblas_dcopy(j, s.a.values + j, n, pl_column(&s.a, j), 1);
        pl_column(&s.a, j)[j] = 100;
    }
    s.x = copy_of(&s.b);
    int64_t pivot = 0;
    pl_cholesky_factor *factor = pl_cholesky_factor_create(n);
    assert_int_equal(pl_cholesky_factor_compute(factor, &s.a, &pivot), PL_OK);
    assert_int_equal(pl_cholesky_factor_solve(factor, &s.x), PL_OK);
    assert_true(share_of_limit(&s) < 0.5);
    pl_cholesky_factor_destroy(factor);
    free_system(&s);
}

static void single_precision_shows_in_the_smallest_row(void **state)
{
    (void)state;
    linear_system s = solved_system(40, 10, 1, 1e30);
    assert_true(share_of_limit(&s) < 0.5);
    pl_dense right = copy_of(&s.x);
    pl_column(&s.x, 1)[0] = (float)pl_column(&s.x, 1)[0];
    pl_measure measure = pl_cholesky_backward_error(&s.a, &s.b, &s.x, U64);
    assert_true(measure.value > pl_dense_limit(40));
    assert_int_equal(measure.row, 0);
    assert_int_equal(measure.col, 1);
    round_to_float(&s.x);
    assert_true(pl_forward_error(&s.x, &right, 10, NULL, U64).value > pl_dense_limit(40));
    free(right.values);
    free_system(&s);
}

static void nan_and_zero_never_pass(void **state)
{
    (void)state;
    linear_system s = solved_system(9, 2, 1, 1);
    pl_dense right = copy_of(&s.x);
    cblas_dscal(9, 0, s.x.values, 1);
    assert_false(share_of_limit(&s) <= 1);
    pl_column(&s.x, 1)[4] = NAN;
    assert_true(isnan(share_of_limit(&s)));
    pl_measure measure = pl_forward_error(&s.x, &right, 2, NULL, U64);
    assert_true(isnan(measure.value) && measure.row == 4 && measure.col == 1);
    assert_true(isnan(pl_coefficient_error(&s.x, &right).value));
    free(right.values);
    free_system(&s);
}

static void failures_are_told_truthfully(void **state)
{
    (void)state;
    double values[] = {1, 3, 3, 2};
    pl_dense a = {2, 2, values};
    int64_t pivot = 0;
    pl_cholesky_factor *factor = pl_cholesky_factor_create(2);
    assert_int_equal(pl_cholesky_factor_compute(factor, &a, &pivot), PL_NOT_POSITIVE_DEFINITE);
    assert_int_equal(pivot, 2);
    pl_definiteness found = pl_cholesky_classify(&a, U64);
    assert_true(found.surely_not && found.pivot == 2);

    values[3] = NAN;
    assert_int_equal(pl_cholesky_factor_compute(factor, &a, &pivot), PL_NOT_FINITE);
    values[3] = 9 + 1e-9;
    assert_int_equal(pl_cholesky_factor_compute(factor, &a, &pivot), PL_OK);
    assert_true(pl_cholesky_classify(&a, U64).surely_positive);
    found = pl_cholesky_classify(&a, U32);
    assert_false(found.surely_positive || found.surely_not);
    pl_cholesky_factor_destroy(factor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_answers_score_under_half),
        cmocka_unit_test(lapack_takes_over_from_cholmod),
        cmocka_unit_test(single_precision_shows_in_the_smallest_row),
        cmocka_unit_test(nan_and_zero_never_pass),
        cmocka_unit_test(failures_are_told_truthfully),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
