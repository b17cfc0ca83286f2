/* From a worker's samples to a row: what is kept, what is dropped, and how it is labelled. */
#include "common/json.h"
#include "harness/driver/measurement.h"
#include "tests/unit.h"

#include <math.h>

static void add_batch(pl_measurement *measurement, double time, double wall, const char *label)
{
    json_t *timing = json_pack("{s[fff]s[fff]sb}", "headline", time, time, time, "wall", wall, wall,
                               wall, label, 1);
    pl_measurement_add(measurement, timing);
    json_decref(timing);
}

static void only_good_and_judged_samples_count(void **unused)
{
    (void)unused;
    pl_measurement measurement = {0};
    add_batch(&measurement, 9, 9, "slowed");
    add_batch(&measurement, 9, 9, "slowed");
    add_batch(&measurement, 2, 2, "power_capped");
    pl_measurement_end_visit(&measurement, true);
    for (int batch = 0; batch < 3; batch++)
        add_batch(&measurement, 7, 7, "plain");
    pl_measurement_end_visit(&measurement, false);
    json_t *row = pl_measurement_row(&measurement, "case", true, NULL);
    assert_true(pl_json_get_number(row, "real_time") == 2);
    assert_true(pl_json_get_number(row, "iterations") == 3);
    assert_true(pl_json_get_number(row, "discarded") == 6);
    assert_true(json_is_true(json_object_get(row, "power_capped")));
    assert_int_equal(json_array_size(json_object_get(row, "processes")), 1);
    json_decref(row);
    pl_measurement_free(&measurement);
}

static void work_that_the_events_missed_is_charged(void **unused)
{
    (void)unused;
    pl_measurement measurement = {0};
    add_batch(&measurement, 0.01, 3, "plain");
    pl_measurement_end_visit(&measurement, true);
    json_t *row = pl_measurement_row(&measurement, "case", true, NULL);
    assert_true(pl_json_get_number(row, "real_time") == 3);
    assert_string_equal(pl_json_get_text(row, "clock"), "wall");
    json_decref(row);
    pl_measurement_free(&measurement);
}

static void noise_between_processes_is_uncertainty(void **unused)
{
    (void)unused;
    pl_measurement measurement = {0};
    for (int visit = 0; visit < 2; visit++) {
        add_batch(&measurement, 1 + 0.1 * visit, 1, "plain");
        assert_true(pl_visit_uncertainty(&measurement) == 0);
        pl_measurement_end_visit(&measurement, true);
    }
    assert_true(pl_measurement_uncertainty(&measurement) >= 0.99 * log(1.1) / 2);
    pl_measurement_free(&measurement);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_good_and_judged_samples_count),
        cmocka_unit_test(work_that_the_events_missed_is_charged),
        cmocka_unit_test(noise_between_processes_is_uncertainty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
