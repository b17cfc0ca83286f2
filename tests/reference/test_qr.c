/* The reference's least-squares answers, and the measures that tell right from subtly wrong. */
#include "tests/reference/matrices.h"

#include "reference/dense_error.h"

enum { COUNT = 4 };

typedef struct fit {
    pl_dense a, b, x;
    pl_qr_factor *factor;
} fit;

static fit solved_fit(int m, int n, double condition, double scale, double noise)
{
    fit f = {.a = conditioned_matrix(m, n, condition, scale), .x = random_matrix(n, COUNT, 3)};
    f.b = product_of(&f.a, false, &f.x);
    for (int k = 0; k < m * COUNT; k++)
        f.b.values[k] += scale * noise * pl_random_signed(4, k);
    f.factor = pl_qr_factor_create(m, n);
    assert_int_equal(pl_qr_factor_compute(f.factor, &f.a), PL_OK);
    assert_int_equal(pl_qr_factor_solve(f.factor, &f.b, &f.x), PL_OK);
    return f;
}

static void free_fit(fit *f)
{
    free(f->a.values);
    free(f->b.values);
    free(f->x.values);
    pl_qr_factor_destroy(f->factor);
}

static double share_of_limit(const fit *f, const pl_qr_factor *factor)
{
    return pl_qr_backward_error(factor, &f->a, &f->b, &f->x, U64).value /
           pl_qr_backward_limit(f->a.rows, f->a.cols);
}

/* Replaces the solution by dgels's for the first `rows` rows. */
static void solve_with_dgels(fit *f, int rows)
{
    int m = (int)f->a.rows;
    int n = (int)f->a.cols;
    pl_dense a = copy_of(&f->a);
    pl_dense b = copy_of(&f->b);
    LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', rows, n, COUNT, a.values, m, b.values, m);
    LAPACKE_dlacpy(LAPACK_COL_MAJOR, 'A', n, COUNT, b.values, m, f->x.values, n);
    free(a.values);
    free(b.values);
}

static void right_answers_score_under_half(void **state)
{
    (void)state;
    const int shapes[][2] = {{3, 2}, {70, 70}, {400, 33}};
    const double conditions[] = {2, 3e7, 1e13};
    const double scales[] = {1, 1e-290, 1e290};
    for (int k = 0; k < 54; k++) {
        int m = shapes[k % 3][0];
        int n = shapes[k % 3][1];
        double condition = conditions[k / 3 % 3];
        fit f = solved_fit(m, n, condition, scales[k / 9 % 3], k < 27 ? 0 : 0.1);
        assert_true(share_of_limit(&f, f.factor) < 0.5);
        assert_true(k >= 27 || share_of_limit(&f, NULL) < 0.5);
        double estimate = pl_qr_condition(f.factor);
        assert_true(estimate > condition / 3 && estimate < condition * 1.1);

        pl_dense answer = copy_of(&f.x);
        double *slack = pl_qr_slack(f.factor, &f.a, &f.b, &answer);
        solve_with_dgels(&f, m);
        assert_true(share_of_limit(&f, f.factor) < 0.5);
        double forward = pl_forward_error(&f.x, &answer, estimate, slack, U64).value;
        assert_true(forward < pl_dense_limit(n) / 2);
        free(slack);
        free(answer.values);
        free_fit(&f);
    }
}

static void spqr_scores_under_half(void **state)
{
    (void)state;
    fit f = solved_fit(90, 20, 1e12, 1, 0.1);
    assert_int_equal(pl_sparse_qr_solve(&f.a, &f.b, &f.x), PL_OK);
    assert_true(share_of_limit(&f, f.factor) < 0.5);
    free_fit(&f);
}

static void bare_normal_equations_fail(void **state)
{
    (void)state;
    for (int noisy = 0; noisy < 2; noisy++) {
        fit f = solved_fit(400, 33, 1e5, 1, 0.1 * noisy);
        pl_dense gram = product_of(&f.a, true, &f.a);
        free(f.x.values);
        f.x = product_of(&f.a, true, &f.b);
        LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', 33, COUNT, gram.values, 33, f.x.values, 33);
        assert_true(share_of_limit(&f, f.factor) > 1);
        free(gram.values);
        free_fit(&f);
    }
}

static void a_dropped_row_fails(void **state)
{
    (void)state;
    fit f = solved_fit(400, 33, 1e4, 1, 0.1);
    solve_with_dgels(&f, 399);
    assert_true(share_of_limit(&f, f.factor) > 1);
    free_fit(&f);
}

static void single_precision_and_nan_fail(void **state)
{
    (void)state;
    fit f = solved_fit(400, 33, 3e7, 1, 0);
    round_to_float(&f.x);
    assert_true(share_of_limit(&f, f.factor) > 1);
    assert_true(share_of_limit(&f, NULL) > 1);
    f.x.values[40] = NAN;
    assert_true(isnan(share_of_limit(&f, f.factor)));
    free_fit(&f);
}

/* For one unit column a, the measure is |a'r| / (sqrt(1 + f^2) v). */
static void the_backward_error_matches_its_formula(void **state)
{
    (void)state;
    pl_dense a = {2, 1, (double[]){5, 0}};
    pl_dense b = {2, 1, (double[]){3, 4}};
    pl_dense x = {1, 1, (double[]){2.4}};
    pl_qr_factor *factor = pl_qr_factor_create(2, 1);
    pl_qr_factor_compute(factor, &a);
    double expected = 9 / (sqrt(1 + 97.0 / 169) * 13);
    assert_true(fabs(pl_qr_backward_error(factor, &a, &b, &x, 1).value - expected) < 1e-14);
    pl_qr_factor_destroy(factor);
}

static void rank_ignores_the_scale_of_columns(void **state)
{
    (void)state;
    pl_dense a = random_matrix(200, 12, 5);
    pl_qr_factor *factor = pl_qr_factor_create(200, 12);
    cblas_dscal(200, 1e-200, pl_column(&a, 3), 1);
    pl_qr_factor_compute(factor, &a);
    assert_true(pl_qr_rank_ratio(factor) > 0.1);

    cblas_daxpy(200, 3e-100, pl_column(&a, 9), 1, pl_column(&a, 3), 1);
    pl_qr_factor_compute(factor, &a);
    assert_true(pl_qr_rank_ratio(factor) < 90 * U64);

    cblas_dscal(200, 0, pl_column(&a, 3), 1);
    pl_qr_factor_compute(factor, &a);
    assert_true(pl_qr_rank_ratio(factor) == 0);

    a.values[777] = INFINITY;
    assert_int_equal(pl_qr_factor_compute(factor, &a), PL_NOT_FINITE);
    pl_qr_factor_destroy(factor);
    free(a.values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_answers_score_under_half),
        cmocka_unit_test(spqr_scores_under_half),
        cmocka_unit_test(bare_normal_equations_fail),
        cmocka_unit_test(a_dropped_row_fails),
        cmocka_unit_test(single_precision_and_nan_fail),
        cmocka_unit_test(the_backward_error_matches_its_formula),
        cmocka_unit_test(rank_ignores_the_scale_of_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
