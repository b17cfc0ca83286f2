/* How often a comparison of simulated runs raises a false alarm, and how often it misses. */
#include "results/compare.h"
#include "tests/results/simulate.h"

enum { CASES = 200, PAIRS = 200 };

typedef struct noise {
    double between_runs, within_run;
    int samples;
} noise;

/* The first `slowed` cases take `factor` times as long. */
static pl_record_view *simulate(noise model, int slowed, double factor)
{
    json_t *record = new_record("card");
    for (int i = 0; i < CASES; i++) {
        char *name = pl_format("op/tuned/f64/%d", i);
        double time = (1 + i) * exp(model.between_runs * gaussian()) * (i < slowed ? factor : 1);
        add_timed(record, name, time, model.within_run, model.samples);
        free(name);
    }
    return view_of(record);
}

/* The share of the pairs of a clean run and a changed one in which exactly the slowed cases are
 * called slower. */
static double share_right(noise model, int slowed, double factor, int pairs)
{
    int right = 0;
    for (int pair = 0; pair < pairs; pair++) {
        pl_record_view *clean = simulate(model, 0, 1), *changed = simulate(model, slowed, factor);
        pl_error error;
        pl_comparison *comparison = pl_compare(clean, changed, PL_DEFAULT_THRESHOLD, &error);
        bool exact = comparison->count_of[PL_SLOWER] == slowed;
        for (int i = 0; exact && i < slowed; i++)
            exact = comparison->changes[i].new - changed->results < slowed;
        right += exact;
        pl_comparison_destroy(comparison);
        pl_view_destroy(clean);
        pl_view_destroy(changed);
    }
    print_message("right in %d of %d pairs\n", right, pairs);
    return (double)right / pairs;
}

static const noise quiet = {.between_runs = 0.002, .within_run = 0.007, .samples = 20};

static void unchanged_code_is_rarely_red(void **state)
{
    (void)state;
    assert_true(share_right(quiet, 0, 1, PAIRS) >= 0.99);
    assert_true(share_right((noise){0.015, 0.005, 10}, 0, 1, PAIRS) >= 0.99);
    assert_true(share_right((noise){0.002, 0.1, 10}, 0, 1, PAIRS) >= 0.99);
}

static void three_percent_in_one_case_is_caught(void **state)
{
    (void)state;
    assert_true(share_right(quiet, 1, 1.03, PAIRS) >= 0.95);
}

static void many_slowdowns_do_not_hide_each_other(void **state)
{
    (void)state;
    assert_true(share_right(quiet, CASES / 2, 1.06, 20) >= 0.95);
    assert_true(share_right(quiet, CASES, 1.05, 20) >= 0.95);
}

/* Destroys both. If `in_first`, the worst change must be in the first case, and in `phase` unless
 * that is NULL. */
static bool is_red(pl_record_view *old, pl_record_view *new, bool in_first, const char *phase)
{
    pl_error error;
    pl_comparison *comparison = pl_compare(old, new, PL_DEFAULT_THRESHOLD, &error);
    const pl_change *worst = comparison->changes;
    bool named = worst->new == new->results && (!phase || strcmp(worst->phase, phase) == 0);
    bool red = pl_comparison_red(comparison) && (!in_first || named);
    pl_comparison_destroy(comparison);
    pl_view_destroy(old);
    pl_view_destroy(new);
    return red;
}

static pl_record_view *simulate_busy_cpu(double factor)
{
    json_t *record =
        pl_record_create(json_pack("{s{ssss}}", "device", "name", "cpu", "kind", "cpu"));
    for (int i = 0; i < 60; i++) {
        char *name = pl_format("op/%s/f64/%d", i % 2 ? "reference" : "cpu", i / 2);
        add_timed(record, name, exp(0.1 * gaussian()) * (i ? 1 : factor), 0.01, 10);
        free(name);
    }
    return view_of(record);
}

static void the_references_show_that_a_cpu_is_busy(void **state)
{
    (void)state;
    int red[2] = {0, 0};
    for (int pair = 0; pair < 2 * PAIRS; pair++) {
        pl_record_view *old = simulate_busy_cpu(1), *new = simulate_busy_cpu(pair % 2 ? 3 : 1);
        red[pair % 2] += is_red(old, new, false, NULL);
    }
    print_message("red in %d unchanged pairs and %d slowed ones, of %d\n", red[0], red[1], PAIRS);
    assert_true(red[0] <= PAIRS / 100 && red[1] >= 0.95 * PAIRS);
}

/* A suite as a GPU gives it: each case has a noise of its own between processes, a few are ten
 * times noisier than others, a run has a state of its own too, and now and then a process is
 * disturbed. */
typedef struct mixed_suite {
    int cases, processes;
    double scatter[CASES];
} mixed_suite;

static mixed_suite draw_suite(int cases, int processes)
{
    mixed_suite suite = {cases, processes, {0.002}};
    for (int i = 1; i < cases; i++)
        suite.scatter[i] = 0.006 * exp(0.7 * gaussian());
    return suite;
}

static void add_processes(json_t *record, const char *name, double time, double scatter, int count)
{
    enum { SAMPLES = 8 };
    json_t *samples = json_array(), *processes = json_array();
    for (int process = 0; process < count; process++) {
        double level = time * exp(scatter * gaussian()) * (uniform() < 0.005 ? 1.05 : 1);
        for (int i = 0; i < SAMPLES; i++)
            json_array_append_new(samples, json_real(level * exp(1.5 * scatter * gaussian())));
        json_array_append_new(processes, json_integer(SAMPLES));
    }
    json_t *row = pl_record_row(name, samples);
    json_object_set_new(row, "processes", processes);
    json_array_append_new(json_object_get(record, "benchmarks"), row);
}

/* The first case, a quiet one, takes `factor` times as long. */
static json_t *mixed_record(const mixed_suite *suite, double factor)
{
    json_t *record = new_record("card");
    double shared = gaussian();
    for (int i = 0; i < suite->cases; i++) {
        char *name = pl_format("op/tuned/f64/%d", i);
        double time = exp(0.4 * suite->scatter[i] * (shared + gaussian())) * (i ? 1 : factor);
        add_processes(record, name, time, suite->scatter[i], suite->processes);
        free(name);
    }
    return record;
}

/* Something else runs on the host for the last sixth of a run. */
static void disturb(json_t *record)
{
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(record, "benchmarks"), index, row) {
        const json_t *samples = json_object_get(row, "samples");
        for (size_t i = json_array_size(samples) * 5 / 6; i < json_array_size(samples); i++) {
            json_t *sample = json_array_get(samples, i);
            json_real_set(sample, 1.04 * json_real_value(sample));
        }
    }
}

static void expect_rates(int cases, int processes, bool disturbed, double least_caught)
{
    int red[2] = {0, 0};
    for (int pair = 0; pair < 2 * PAIRS; pair++) {
        mixed_suite suite = draw_suite(cases, processes);
        json_t *old = mixed_record(&suite, 1), *new = mixed_record(&suite, pair % 2 ? 1.03 : 1);
        if (disturbed)
            disturb(pair % 4 < 2 ? old : new);
        red[pair % 2] += is_red(view_of(old), view_of(new), pair % 2, NULL);
    }
    print_message("%d cases, %d processes: red in %d unchanged pairs and %d slowed ones, of %d\n",
                  cases, processes, red[0], red[1], PAIRS);
    assert_true(red[0] <= PAIRS / 100 && red[1] >= least_caught * PAIRS);
}

static void noisy_cases_neither_turn_red_nor_hide_a_quiet_one(void **state)
{
    (void)state;
    expect_rates(50, 8, false, 0.95);
    expect_rates(6, 3, false, 0.95);
    /* Of three processes, a disturbed one cannot be spared. */
    expect_rates(CASES, 3, false, 0.9);
}

static void two_disturbed_processes_of_twelve_hide_nothing(void **state)
{
    (void)state;
    expect_rates(50, 12, true, 0.95);
}

/* Gives each row's samples a first phase, and adds a noisier second one of half its length. In the
 * first case, `moved` of the first phase goes to the second. */
static void add_second_phase(json_t *record, double moved)
{
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(record, "benchmarks"), index, row) {
        json_t *samples = json_object_get(row, "samples"), *values = json_array();
        double level = 0.5 * exp(0.004 * gaussian()), share = index ? 1 : 1 - moved;
        for (size_t i = 0; i < json_array_size(samples); i++) {
            double first = json_real_value(json_array_get(samples, i));
            json_array_append_new(values, json_real(share * first));
            json_array_set_new(samples, i, json_real(first + level * exp(0.01 * gaussian())));
        }
        json_object_set_new(row, "values_samples", values);
        json_object_set_new(row, "phases",
                            json_pack("{sf}", "values",
                                      share * json_real_value(json_object_get(row, "real_time"))));
    }
}

static pl_record_view *simulate_phases(const mixed_suite *suite, double factor, double moved)
{
    json_t *record = mixed_record(suite, factor);
    add_second_phase(record, moved);
    return view_of(record);
}

/* The pairs that are red. If the first case changed, it must be named with its first phase. */
static int red_with_phases(double factor, double moved)
{
    int red = 0;
    for (int pair = 0; pair < PAIRS; pair++) {
        mixed_suite suite = draw_suite(50, 8);
        pl_record_view *old = simulate_phases(&suite, 1, 0);
        pl_record_view *new = simulate_phases(&suite, factor, moved);
        red += is_red(old, new, factor != 1, "values");
    }
    print_message("first phase times %g, %g of it moved: red in %d of %d\n", factor, moved, red,
                  PAIRS);
    return red;
}

static void three_percent_in_the_main_phase_is_caught(void **state)
{
    (void)state;
    assert_true(red_with_phases(1, 0) <= PAIRS / 100);
    assert_true(red_with_phases(1, -0.1) <= PAIRS / 100);
    assert_true(red_with_phases(1.03, 0) >= 0.95 * PAIRS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unchanged_code_is_rarely_red),
        cmocka_unit_test(three_percent_in_one_case_is_caught),
        cmocka_unit_test(many_slowdowns_do_not_hide_each_other),
        cmocka_unit_test(the_references_show_that_a_cpu_is_busy),
        cmocka_unit_test(noisy_cases_neither_turn_red_nor_hide_a_quiet_one),
        cmocka_unit_test(three_percent_in_the_main_phase_is_caught),
        cmocka_unit_test(two_disturbed_processes_of_twelve_hide_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
