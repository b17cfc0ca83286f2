/* The dense families have the spectra, scales and flaws that they claim. */
#include "tests/problems/generated.h"

#include <float.h>
#include <math.h>
#include <omp.h>

static long double dot(const long double *x, const long double *y, int64_t size)
{
    long double sum = 0;
    for (int64_t i = 0; i < size; i++)
        sum += x[i] * y[i];
    return sum;
}

/* One Jacobi rotation. False if the columns were orthogonal already. */
static bool orthogonalise(long double *x, long double *y, int64_t size)
{
    long double xx = dot(x, x, size);
    long double yy = dot(y, y, size);
    long double xy = dot(x, y, size);
    if (xy * xy <= 1e-24L * xx * yy)
        return false;
    long double angle = atanl(2 * xy / (xx - yy)) / 2;
    long double cosine = cosl(angle);
    long double sine = sinl(angle);
    for (int64_t i = 0; i < size; i++) {
        long double rotated = cosine * x[i] + sine * y[i];
        y[i] = cosine * y[i] - sine * x[i];
        x[i] = rotated;
    }
    return true;
}

static long double *widened(const pl_dense *a)
{
    long double *wide = PL_NEW(long double, a->rows * a->cols);
    for (int64_t i = 0; i < a->rows * a->cols; i++)
        wide[i] = a->values[i];
    return wide;
}

static int falling(const void *left, const void *right)
{
    double difference = *(const double *)right - *(const double *)left;
    return (difference > 0) - (difference < 0);
}

/* By one-sided Jacobi in extended precision, largest first. */
static double *singular_values(const pl_dense *a)
{
    long double *wide = widened(a);
    for (bool moved = true; moved;) {
        moved = false;
        for (int64_t j = 0; j < a->cols; j++)
            for (int64_t k = 0; k < j; k++)
                moved |= orthogonalise(wide + j * a->rows, wide + k * a->rows, a->rows);
    }
    double *values = PL_NEW(double, a->cols);
    for (int64_t j = 0; j < a->cols; j++)
        values[j] = (double)sqrtl(dot(wide + j * a->rows, wide + j * a->rows, a->rows));
    qsort(values, (size_t)a->cols, sizeof *values, falling);
    free(wide);
    return values;
}

/* From 1; 0 if the matrix is positive definite. */
static int64_t first_bad_pivot(const pl_dense *a)
{
    int64_t n = a->cols;
    long double *wide = widened(a);
    int64_t k = 0;
    for (; k < n && wide[k + k * n] > 0; k++)
        for (int64_t j = k + 1; j < n; j++)
            for (int64_t i = j; i < n; i++)
                wide[i + j * n] -= wide[i + k * n] * wide[j + k * n] / wide[k + k * n];
    free(wide);
    return k < n ? k + 1 : 0;
}

static void assert_geometric_spectrum(pl_problem *problem, double condition)
{
    int64_t n = problem->dense.cols;
    double *values = singular_values(&problem->dense);
    for (int64_t i = 0; i < n; i++) {
        double expected = pow(condition, -(double)i / (double)(n - 1));
        assert_true(fabs(values[i] - expected) <= 1e-13 * expected + 2 * DBL_EPSILON);
    }
    assert_true(problem->truth.condition == condition);
    free(values);
    pl_problem_destroy(problem);
}

static void spectra_are_as_stated(void **state)
{
    (void)state;
    const double conditions[] = {2, 1e4, 1e10, 0.1 * 0x1p53};
    const char *const words[] = {"low", "1e4", "1e10", "high"};
    const int sizes[] = {2, 3, 4, 7, 16, 31, 33, 64};
    for (int c = 0; c < PL_COUNT(conditions); c++)
        for (int s = 0; s < PL_COUNT(sizes); s++) {
            int n = sizes[s];
            pl_problem *spd = generated("spd,n=%d,cond=%s", n, words[c]);
            assert_true(pl_problem_is_symmetric(spd));
            assert_int_equal(first_bad_pivot(&spd->dense), 0);
            assert_int_equal(spd->truth.may_refuse, conditions[c] > 1e14);
            assert_geometric_spectrum(spd, conditions[c]);
            assert_geometric_spectrum(generated("tall,m=%d,n=%d,cond=%s", 2 * n + 1, n, words[c]),
                                      conditions[c]);
        }
}

/* With one large eigenvalue the diagonal shows its eigenvector, which must be spread out. */
static void eigenvectors_are_spread_for_any_size(void **state)
{
    (void)state;
    const int sizes[] = {256, 257, 383, 511};
    for (int s = 0; s < PL_COUNT(sizes); s++) {
        int n = sizes[s];
        pl_problem *problem = generated("spd,n=%d,cond=1e12,spectrum=one-large", n);
        double first_half = 0;
        for (int64_t i = 0; i < n; i++) {
            double weight = problem->dense.values[i + i * n];
            assert_true(weight < 30.0 / n);
            first_half += i < n / 2 ? weight : 0;
        }
        assert_true(fabs(first_half - 0.5) < 0.2);
        pl_problem_destroy(problem);
    }
}

static void bad_pivots_are_where_the_truth_says(void **state)
{
    (void)state;
    for (int at = 1; at <= 20; at++) {
        pl_problem *problem =
            generated("spd,n=20,flaw=%s-pivot,at=%d", at % 3 == 0 ? "zero" : "negative", at);
        assert_int_equal(problem->truth.status, PL_NOT_POSITIVE_DEFINITE);
        assert_int_equal(problem->truth.pivot, at);
        assert_int_equal(first_bad_pivot(&problem->dense), at);
        assert_true(pl_problem_is_symmetric(problem));
        pl_problem_destroy(problem);
    }
    pl_problem *problem = generated("spd,n=20,cond=medium,flaw=negative-eigenvalue");
    assert_int_not_equal(first_bad_pivot(&problem->dense), 0);
    pl_problem_destroy(problem);
}

static void dependent_columns_lose_one_rank(void **state)
{
    (void)state;
    const char *const kinds[] = {"zero", "repeated", "proportional", "combined"};
    const int places[] = {2, 4, 6, 1};
    for (int k = 0; k < PL_COUNT(kinds); k++) {
        pl_problem *problem = generated("tall,m=30,n=6,flaw=%s-column,at=%d", kinds[k], places[k]);
        double *values = singular_values(&problem->dense);
        assert_true(values[4] > 1e-3 && values[5] < 1e-15);
        assert_int_equal(problem->truth.status, PL_RANK_DEFICIENT);
        free(values);
        pl_problem_destroy(problem);
    }
}

static void non_finite_entries_are_where_asked(void **state)
{
    (void)state;
    pl_problem *spd = generated("spd,n=3,flaw=inf-off,at=last");
    pl_problem *tall = generated("tall,m=5,n=3,flaw=nan,at=2");
    for (int i = 0; i < 9; i++)
        assert_int_equal(isinf(spd->dense.values[i]) != 0, i == 2 || i == 6);
    for (int i = 0; i < 15; i++)
        assert_int_equal(isnan(tall->dense.values[i]) != 0, i == 6);
    assert_int_equal(spd->truth.status, PL_NOT_FINITE);
    pl_problem_destroy(spd);
    pl_problem_destroy(tall);
}

static void scale_and_grading_follow_the_precision(void **state)
{
    (void)state;
    pl_problem *tiny = try_generating("spd,n=1,scale=tiny", PL_F32, 1);
    pl_problem *huge = generated("spd,n=1,scale=huge");
    assert_true(fabs(tiny->dense.values[0] / 0x1p-102 - 1) < 1e-14);
    assert_true(fabs(huge->dense.values[0] / 0x1p969 - 1) < 1e-14);
    pl_problem *graded = generated("spd,n=30,cond=2,grade=both");
    double *values = singular_values(&graded->dense);
    assert_true(values[0] / values[29] > 1e20);
    assert_int_equal(first_bad_pivot(&graded->dense), 0);
    assert_false(graded->truth.may_refuse);
    free(values);
    pl_problem_destroy(tiny);
    pl_problem_destroy(huge);
    pl_problem_destroy(graded);
}

static void solutions_satisfy_the_normal_equations(void **state)
{
    (void)state;
    const char *const specs[] = {"exact,case=square", "exact,case=tall", "tall,m=9,n=4,within=400"};
    for (int s = 0; s < PL_COUNT(specs); s++) {
        pl_problem *problem = generated("%s", specs[s]);
        const pl_dense *a = &problem->dense;
        long double *wide = widened(a);
        long double *residual = widened(&problem->rhs);
        for (int64_t i = 0; i < a->rows * a->cols; i++)
            residual[i % a->rows] -= wide[i] * problem->truth.solution.values[i / a->rows];
        for (int64_t j = 0; j < a->cols; j++)
            assert_true(fabsl(dot(wide + j * a->rows, residual, a->rows)) < 1e-11);
        free(wide);
        free(residual);
        pl_problem_destroy(problem);
    }
}

static void only_seed_and_draw_change_a_matrix(void **state)
{
    (void)state;
    omp_set_num_threads(1);
    pl_problem *first = generated("spd,n=300");
    omp_set_num_threads(3);
    pl_problem *others[] = {generated("spd,n=300"), generated("spd,n=300,draw=2"),
                            try_generating("spd,n=300", PL_F64, 2)};
    assert_memory_equal(first->dense.values, others[0]->dense.values, sizeof(double[300][300]));
    assert_true(first->dense.values[1] != others[1]->dense.values[1]);
    assert_true(first->dense.values[1] != others[2]->dense.values[1]);
    pl_problem_destroy(first);
    for (int i = 0; i < PL_COUNT(others); i++)
        pl_problem_destroy(others[i]);
}

static void impossible_requests_are_refused(void **state)
{
    (void)state;
    const char *const specs[] = {"tall,m=3,n=4",          "spd,n=1,flaw=nan-off",
                                 "spd,n=4,flaw=nan,at=5", "tall,m=4,n=1,flaw=repeated-column",
                                 "spd,n=0,flaw=nan",      "spd,grade=both,scale=tiny"};
    for (int s = 0; s < PL_COUNT(specs); s++)
        assert_null(try_generating(specs[s], PL_F64, 1));
    pl_problem_destroy(generated("spd,n=0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spectra_are_as_stated),
        cmocka_unit_test(eigenvectors_are_spread_for_any_size),
        cmocka_unit_test(bad_pivots_are_where_the_truth_says),
        cmocka_unit_test(dependent_columns_lose_one_rank),
        cmocka_unit_test(non_finite_entries_are_where_asked),
        cmocka_unit_test(scale_and_grading_follow_the_precision),
        cmocka_unit_test(solutions_satisfy_the_normal_equations),
        cmocka_unit_test(only_seed_and_draw_change_a_matrix),
        cmocka_unit_test(impossible_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
