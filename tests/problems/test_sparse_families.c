/* The sparse families make valid matrices, with the patterns that they claim. */
#include "tests/problems/generated.h"

#include <math.h>
#include <omp.h>

typedef struct census {
    int64_t rows, cols, blocks;
    int64_t empty_rows, empty_cols, longest_row, longest_col;
    int64_t descents, duplicates;
} census;

static void count_row(const pl_sparse *a, int64_t row, int64_t *last_row, int64_t *uses,
                      census *seen)
{
    int64_t length = a->row_start[row + 1] - a->row_start[row];
    assert_true(length >= 0);
    seen->empty_rows += length == 0;
    seen->longest_row = length > seen->longest_row ? length : seen->longest_row;
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
        int32_t col = a->column[k];
        assert_true(col >= 0 && col < a->block_cols);
        seen->descents += k > a->row_start[row] && col < a->column[k - 1];
        seen->duplicates += uses[col] > 0 && last_row[col] == row;
        last_row[col] = row;
        uses[col]++;
    }
}

static census census_of(const char *spec)
{
    pl_problem *problem = generated("%s", spec);
    const pl_sparse *a = &problem->sparse;
    census seen = {.rows = pl_sparse_rows(a), .cols = pl_sparse_cols(a), .blocks = a->blocks};
    int64_t *last_row = PL_NEW(int64_t, a->block_cols);
    int64_t *uses = PL_NEW(int64_t, a->block_cols);
    assert_int_equal(a->row_start[0], 0);
    assert_int_equal(a->row_start[a->block_rows], a->blocks);
    for (int64_t row = 0; row < a->block_rows; row++)
        count_row(a, row, last_row, uses, &seen);
    for (int64_t col = 0; col < a->block_cols; col++) {
        seen.empty_cols += uses[col] == 0;
        seen.longest_col = uses[col] > seen.longest_col ? uses[col] : seen.longest_col;
    }
    free(last_row);
    free(uses);
    pl_problem_destroy(problem);
    return seen;
}

static void regular_patterns_have_their_counts(void **state)
{
    (void)state;
    assert_int_equal(census_of("banded,n=100").blocks, 199);
    assert_int_equal(census_of("banded,m=9,n=4,below=2,above=0").blocks, 12);
    census stencil = census_of("stencil,n=5");
    assert_int_equal(stencil.blocks, 13 * 13 * 13);
    assert_int_equal(stencil.longest_col, 27);
    assert_int_equal(stencil.descents + stencil.duplicates, 0);
    census jacobian = census_of("jacobian,cameras=10,points=200");
    assert_int_equal(jacobian.cols, 690);
    assert_int_equal(jacobian.blocks, 12 * jacobian.rows);
    assert_int_equal(jacobian.empty_cols + jacobian.descents + jacobian.duplicates, 0);
}

static void power_law_rows_keep_their_mean_and_have_a_tail(void **state)
{
    (void)state;
    census seen = census_of("powerlaw,n=20000,length=15");
    assert_in_range(seen.blocks, 13 * 20000, 17 * 20000);
    assert_true(seen.longest_row > 1000);
    assert_true(seen.longest_col < 50);
    assert_int_equal(seen.descents + seen.duplicates, 0);
}

static void odd_patterns_are_odd(void **state)
{
    (void)state;
    assert_int_equal(census_of("sparse,length=0").blocks, 0);
    assert_int_equal(census_of("sparse,m=4,n=0,shape=long-column").blocks, 0);
    assert_int_equal(census_of("sparse,n=500,shape=long-row").longest_row, 500);
    assert_int_equal(census_of("sparse,n=500,shape=long-column").longest_col, 500);
    census gaps = census_of("sparse,n=300,shape=gaps,height=2,width=3");
    assert_true(gaps.empty_rows > 100 && gaps.empty_cols >= 200 && gaps.blocks > 0);
    assert_true(gaps.rows == 600 && gaps.cols == 900);
    census unsorted = census_of("sparse,order=unsorted");
    assert_true(unsorted.descents > 1000 && unsorted.duplicates == 0);
    assert_true(census_of("sparse,order=duplicates").duplicates > 1000);
    assert_null(try_generating("banded,n=100000,above=100000", PL_F64, 1));
}

static void integers_are_small_and_not_zero(void **state)
{
    (void)state;
    pl_problem *problem = generated("sparse,n=50,width=2,values=integers");
    assert_true(problem->truth.integers);
    for (int64_t i = 0; i < pl_sparse_entries(&problem->sparse); i++) {
        double size = fabs(problem->sparse.values[i]);
        assert_true(size == 1 || size == 2 || size == 3);
    }
    pl_problem_destroy(problem);
}

static void threads_do_not_change_a_matrix(void **state)
{
    (void)state;
    omp_set_num_threads(1);
    pl_problem *alone = generated("sparse,n=40000,order=duplicates");
    omp_set_num_threads(3);
    pl_problem *shared = generated("sparse,n=40000,order=duplicates");
    const pl_sparse *a = &alone->sparse;
    assert_memory_equal(a->row_start, shared->sparse.row_start, sizeof(int32_t[40001]));
    assert_memory_equal(a->column, shared->sparse.column, a->blocks * sizeof *a->column);
    assert_memory_equal(a->values, shared->sparse.values, a->blocks * sizeof *a->values);
    pl_problem_destroy(alone);
    pl_problem_destroy(shared);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regular_patterns_have_their_counts),
        cmocka_unit_test(power_law_rows_keep_their_mean_and_have_a_tail),
        cmocka_unit_test(odd_patterns_are_odd),
        cmocka_unit_test(integers_are_small_and_not_zero),
        cmocka_unit_test(threads_do_not_change_a_matrix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
