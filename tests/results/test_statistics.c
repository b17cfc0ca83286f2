/* The robust statistics against known values and simulated samples. */
#include "results/statistics.h"
#include "tests/results/simulate.h"

static void median_of_odd_even_and_no_values(void **state)
{
    (void)state;
    const double values[] = {9, 1, 4, 2};
    assert_true(pl_median(values, 3) == 4);
    assert_true(pl_median(values, 4) == 3);
    assert_true(isnan(pl_median(values, 0)));
}

static void spread_is_the_standard_deviation_of_the_bulk(void **state)
{
    (void)state;
    double values[2000];
    for (int i = 0; i < PL_COUNT(values); i++)
        values[i] = 5 + 3 * gaussian();
    assert_true(fabs(pl_spread(values, PL_COUNT(values)) - 3) < 0.15);
    for (int i = 0; i < 100; i++)
        values[i] = 1e3 + i;
    assert_true(fabs(pl_spread(values, PL_COUNT(values)) - 3) < 0.5);
    assert_true(pl_spread((const double[]){2, 2, 2, 7}, 4) == 0);
}

static void margins_match_tables_of_students_t(void **state)
{
    (void)state;
    assert_true(fabs(pl_margin((pl_uncertainty){1, 10}, 0.025) - 2.228) < 0.01);
    assert_true(fabs(pl_margin((pl_uncertainty){4, 30}, 0.0005) - 2 * 3.646) < 0.02);
    double few = pl_margin((pl_uncertainty){1, 3}, 0.005);
    assert_true(few >= 5.841 && few < 1.05 * 5.841);
}

static void intervals_of_the_median_hold_the_truth_95_times_in_100(void **state)
{
    (void)state;
    for (int count = 5; count <= 45; count *= 3) {
        int covered = 0;
        for (int trial = 0; trial < 2000; trial++) {
            double times[45];
            for (int i = 0; i < count; i++)
                times[i] = exp(0.03 * gaussian());
            double margin = pl_margin(pl_median_uncertainty(times, count), 0.025);
            covered += fabs(log(pl_median(times, count))) <= margin;
        }
        assert_in_range(covered, 1860, 1960);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(median_of_odd_even_and_no_values),
        cmocka_unit_test(spread_is_the_standard_deviation_of_the_bulk),
        cmocka_unit_test(margins_match_tables_of_students_t),
        cmocka_unit_test(intervals_of_the_median_hold_the_truth_95_times_in_100),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
