/* Records survive a round trip, plain Google Benchmark files are read, and damage is refused. */
#include "tests/results/simulate.h"

#include <string.h>
#include <unistd.h>

static pl_record_view *load_text(const char *text, pl_error *error)
{
    char path[] = "/tmp/plumbline-record-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    fputs(text, file);
    fclose(file);
    pl_record_view *view = pl_view_load(path, error);
    unlink(path);
    return view;
}

static void a_saved_record_comes_back(void **state)
{
    (void)state;
    json_t *record = new_record("card");
    add_timed(record, "qr/tuned/f64/a/b,n=4", 0.125, 0, 3);
    json_object_set_new(add_check(record, "qr/cpu/f32/c", "fail"), "metrics",
                        json_pack("{s:{s:i, s:i}, s:{s:i, s:i}}", "small", "value", 1, "limit", 10,
                                  "large", "value", 60, "limit", 30));
    char path[] = "/tmp/plumbline-record-XXXXXX";
    close(mkstemp(path));
    pl_error error;
    assert_true(pl_record_save(record, path, &error));
    pl_record_view *view = pl_view_load(path, &error);
    unlink(path);

    assert_string_equal(view->device, "card");
    const pl_result *timed = pl_view_find(view, "qr/tuned/f64/a/b,n=4");
    assert_true(timed->time == 0.125 && timed->sample_count == 3);
    assert_string_equal(timed->solver, "tuned");
    assert_string_equal(timed->problem, "a/b,n=4");
    const pl_result *failed = pl_view_find(view, "qr/cpu/f32/c");
    assert_true(pl_result_failed(failed) && !pl_result_timed(failed) && failed->error == 2);
    assert_string_equal(failed->measure, "large");
    pl_view_destroy(view);
    json_decref(record);
}

static void repetitions_become_samples_in_milliseconds(void **state)
{
    (void)state;
    pl_error error;
    pl_record_view *view =
        load_text("{\"benchmarks\": ["
                  "{\"name\": \"BM/8\", \"real_time\": 1000, \"time_unit\": \"us\"},"
                  "{\"name\": \"BM/8\", \"real_time\": 9e6, \"time_unit\": \"ns\"},"
                  "{\"name\": \"BM/8\", \"real_time\": 0.002, \"time_unit\": \"s\"},"
                  "{\"name\": \"BM/8_cv\", \"run_type\": \"aggregate\", \"real_time\": 1},"
                  "{\"name\": \"broken\", \"error_occurred\": true, \"error_message\": \"why\"}]}",
                  &error);
    assert_int_equal(view->count, 2);
    assert_true(pl_view_find(view, "BM/8")->time == 2);
    assert_true(pl_result_failed(pl_view_find(view, "broken")));
    pl_view_destroy(view);
}

static void aggregates_stand_for_repetitions_that_were_left_out(void **state)
{
    (void)state;
    pl_error error;
#define AGGREGATE(run, kind, time)                                                                 \
    "{\"name\": \"" run "_" kind "\", \"run_name\": \"" run "\", \"run_type\": \"aggregate\","     \
    "\"aggregate_name\": \"" kind                                                                  \
    "\", \"iterations\": 9, \"time_unit\": \"s\", \"real_time\": " time "},"
    static const char text[] = "{\"benchmarks\": [" AGGREGATE("a", "mean", "5")
        AGGREGATE("a", "median", "4") AGGREGATE("a", "stddev", "1")
            AGGREGATE("a", "cv", "NaN") "{\"name\": \"b \\\" NaN\", \"real_time\": 7, "
                                        "\"time_unit\": \"ms\", \"rate\": -Infinity}]}";
    pl_record_view *view = load_text(text, &error);
    assert_int_equal(view->count, 2);
    const pl_result *summed = pl_view_find(view, "a");
    assert_true(summed->time == 4000 && summed->repetitions == 9 && summed->deviation == 0.25);
    assert_true(pl_view_find(view, "b \" NaN")->time == 7);
    pl_view_destroy(view);
}

static void the_baseline_is_bare_then_vendor_then_reference(void **state)
{
    (void)state;
    static const char *const timed[] = {"op/bare/f64/a",      "op/vendor/f64/a",
                                        "op/vendor/f64/b",    "op/reference/f64/b",
                                        "op/reference/f64/c", "op/tuned/f64/d"};
    json_t *record = new_record("card");
    for (int i = 0; i < PL_COUNT(timed); i++)
        add_timed(record, timed[i], 1, 0, 1);
    add_check(record, "op/vendor/f64/c", "fail");
    pl_record_view *view = view_of(record);
    assert_string_equal(pl_view_baseline(view, &view->results[1])->name, timed[0]);
    assert_string_equal(pl_view_baseline(view, &view->results[3])->name, timed[2]);
    assert_string_equal(pl_view_baseline(view, &view->results[6])->name, timed[4]);
    assert_null(pl_view_baseline(view, &view->results[5]));
    pl_view_destroy(view);
}

static void damage_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\n\"benchmarks\": [", ":2: damaged record"},
        {"{\"a\": NaN,\n\"b\": NaNa}", ":2: damaged record"},
        {"{\"a\": \"cut \\", ":1: damaged record"},
        {"[]", "no list of \"benchmarks\""},
        {"{\"context\": {\"plumbline_format\": 2}}", "format 2"},
        {"{\"benchmarks\": [7]}", "entry 1 of \"benchmarks\": it has no \"name\""},
        {"{\"benchmarks\": [{\"name\": \"a\", \"time_unit\": \"h\"}]}", "time_unit"},
        {"{\"benchmarks\": [{\"name\": \"a\", \"time_unit\": \"s\", \"samples\": [1, -1]}]}",
         "time of a"},
        {"{\"benchmarks\": [], \"checks\": [{\"name\": \"a\", \"status\": \"ok\"}]}", "\"ok\""},
    };
    for (int i = 0; i < PL_COUNT(cases); i++) {
        pl_error error;
        assert_null(load_text(cases[i][0], &error));
        assert_int_equal(error.code, PL_EXIT_USAGE);
        if (!strstr(error.message, cases[i][1]) || !strstr(error.message, "plumbline-record-"))
            fail_msg("%s", error.message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saved_record_comes_back),
        cmocka_unit_test(repetitions_become_samples_in_milliseconds),
        cmocka_unit_test(aggregates_stand_for_repetitions_that_were_left_out),
        cmocka_unit_test(the_baseline_is_bare_then_vendor_then_reference),
        cmocka_unit_test(damage_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
