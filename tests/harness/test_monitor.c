/* What the sampler makes of the GPU's state. The solver runs on the CPU, and NVML is a mock. */
#include "common/json.h"
#include "harness/worker/sampler.h"
#include "tests/harness/mock_nvml.h"
#include "tests/unit.h"

#include <math.h>

enum { IDLE = 0x01, POWER_CAP = 0x04, HARDWARE = 0x08, THERMAL = 0x20, UNKNOWN_ERROR = 999 };

typedef struct bench {
    pl_monitor *monitor;
    pl_prepared *prepared;
    pl_seat seat;
    pl_verdict *verdict;
    pl_trial *trial;
} bench;

static bench prepared_bench(void)
{
    mock = (mock_gpu){.processes = 1};
    pl_error error;
    pl_spec spec;
    assert_true(pl_spec_parse("spd,n=4", &spec, &error));
    bench made = {
        .monitor = pl_monitor_open(MOCK_BUS_ID),
        .prepared =
            pl_prepare(&(pl_file_cache){0}, &pl_cholesky_operation, PL_F64, &spec, 1, &error),
        .seat = {.solver = pl_find_solver("cpu"), .device = &pl_host_device},
        .verdict = pl_verdict_create(),
    };
    pl_spec_free(&spec);
    assert_non_null(made.monitor);
    return made;
}

static int set_up(void **state)
{
    static bench current;
    current = prepared_bench();
    pl_error error;
    json_t *timing = NULL;
    assert_true(pl_seat_open(&current.seat, &error));
    current.trial = pl_sampler_load(current.prepared, &current.seat, current.verdict, &timing);
    json_decref(timing);
    *state = &current;
    return current.trial == NULL;
}

static int tear_down(void **state)
{
    bench *current = *state;
    if (current->trial)
        pl_sampler_unload(current->trial, NULL, current->verdict);
    bool passed = pl_verdict_is(current->verdict, "pass");
    json_decref(current->verdict);
    pl_seat_close(&current->seat);
    pl_prepared_destroy(current->prepared);
    pl_monitor_close(current->monitor);
    return !passed || mock.sessions != 0;
}

static bool batch_is(const bench *current, const char *label, unsigned before, unsigned after)
{
    mock.reasons = before;
    mock.later_reasons = after;
    json_t *timing = pl_sampler_sample(current->trial, current->monitor, 1, current->verdict);
    bool labelled = json_is_true(json_object_get(timing, label));
    json_decref(timing);
    return labelled;
}

static void a_slowdown_at_either_end_spoils_a_batch(void **state)
{
    assert_false(batch_is(*state, "slowed", IDLE, 0));
    assert_true(batch_is(*state, "slowed", THERMAL, 0));
    assert_true(batch_is(*state, "slowed", 0, HARDWARE));
    mock.error = UNKNOWN_ERROR;
    assert_false(batch_is(*state, "slowed", THERMAL, THERMAL));
}

static void the_power_cap_is_only_a_label(void **state)
{
    assert_false(batch_is(*state, "slowed", POWER_CAP, POWER_CAP));
    assert_true(batch_is(*state, "power_capped", 0, POWER_CAP));
    assert_false(batch_is(*state, "power_capped", THERMAL, 0));
}

static void another_process_is_the_machines_fault(void **state)
{
    const bench *current = *state;
    pl_error error;
    mock.leaving_processes = 1;
    assert_true(pl_sampler_has_device(current->monitor, &error));
    mock.processes = 2;
    assert_true(batch_is(current, "slowed", 0, 0));
    assert_false(pl_sampler_has_device(current->monitor, &error));
    assert_int_equal(error.code, PL_EXIT_MACHINE);
}

/* NaN if none is reported. */
static double power_on_unloading(bench *current)
{
    json_t *timing = pl_sampler_unload(current->trial, current->monitor, current->verdict);
    current->trial = NULL;
    double watts = pl_json_get_number(json_object_get(timing, "details"), "power");
    json_decref(timing);
    return watts;
}

static void power_comes_from_the_energy_counter(void **state)
{
    mock.watts = 300;
    double watts = power_on_unloading(*state);
    assert_true(watts > 150 && watts < 600); /* the test may be held up between two readings */
}

static void a_card_without_that_counter_has_no_power(void **state)
{
    mock.error = UNKNOWN_ERROR;
    assert_true(isnan(power_on_unloading(*state)));
}

static void only_the_named_card_is_watched(void **state)
{
    assert_string_equal(pl_monitor_driver(((const bench *)*state)->monitor), "1.2.3");
    assert_null(pl_monitor_open("0000:02:00.0"));
    assert_null(pl_monitor_open(""));
}

int main(void)
{
#define WITH_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_BENCH(a_slowdown_at_either_end_spoils_a_batch),
        WITH_BENCH(the_power_cap_is_only_a_label),
        WITH_BENCH(another_process_is_the_machines_fault),
        WITH_BENCH(power_comes_from_the_energy_counter),
        WITH_BENCH(a_card_without_that_counter_has_no_power),
        WITH_BENCH(only_the_named_card_is_watched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
