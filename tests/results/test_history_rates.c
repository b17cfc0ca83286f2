/* How often the history of simulated nights finds a change, and how often it invents one. */
#include "results/history.h"
#include "tests/results/simulate.h"

enum { NIGHTS = 60, SERIES = 1000 };

/* Each series has 1% noise. */
typedef struct scenario {
    int nights, series, changed; /* the first `changed` series have the step and the drift */
    int step_night;
    double step, drift;
    double outliers; /* the share of times that are 20% slow */
    int calm;        /* the nights before the drift starts */
    int drifting;    /* how many nights it takes; 0 is all */
    int stairs;      /* if not 0, the step comes again this many nights later */
} scenario;

static double factor_at(scenario plan, int night)
{
    double drifted = (double)(night - plan.calm) / (plan.drifting ? plan.drifting : plan.nights);
    int steps =
        (night >= plan.step_night) + (plan.stairs && night >= plan.step_night + plan.stairs);
    return 1 + plan.step * steps + plan.drift * fmin(fmax(drifted, 0), 1);
}

static pl_archive simulate(scenario plan)
{
    pl_archive archive = {PL_NEW(pl_archived, plan.nights), plan.nights};
    for (int night = 0; night < plan.nights; night++) {
        archive.records[night] = (pl_archived){view_of(new_record("card")), json_object()};
        for (int i = 0; i < plan.series; i++) {
            double time = exp(0.01 * gaussian()) * (uniform() < plan.outliers ? 1.2 : 1);
            if (i < plan.changed)
                time *= factor_at(plan, night);
            char name[16];
            snprintf(name, sizeof name, "%d", i);
            json_object_set_new(archive.records[night].times, name, json_real(time));
        }
    }
    return archive;
}

/* Shares of the changed series, and for `invented` of the others. */
typedef struct tally {
    double red, drifting, bracketed, invented;
} tally;

static tally examine(scenario plan)
{
    pl_archive archive = simulate(plan);
    pl_history *history = pl_history_create(&archive, PL_HISTORY_THRESHOLD);
    bool *seen = PL_NEW(bool, plan.series);
    tally found = {0};
    for (int64_t i = 0; i < history->shift_count; i++) {
        const pl_shift *shift = &history->shifts[i];
        int64_t place = shift->series - history->series;
        if (place >= plan.changed) {
            found.invented += !seen[place] / (double)(plan.series - plan.changed);
        } else if (pl_shift_red(shift) && !seen[place]) {
            found.red += 1.0 / plan.changed;
            found.drifting += shift->drift / (double)plan.changed;
            found.bracketed += (shift->good < plan.step_night && plan.step_night <= shift->bad) /
                               (double)plan.changed;
        } else {
            continue;
        }
        seen[place] = true;
    }
    free(seen);
    pl_history_destroy(history);
    pl_archive_release(&archive);
    return found;
}

static tally shown(scenario plan)
{
    tally found = examine(plan);
    print_message("red %.1f%%, as drift %.1f%%, in the range %.1f%%; invented %.1f%%\n",
                  100 * found.red, 100 * found.drifting, 100 * found.bracketed,
                  100 * found.invented);
    return found;
}

static void a_step_of_two_percent_is_found(void **state)
{
    (void)state;
    for (int night = 15; night <= 45; night += 15) {
        tally found = shown((scenario){NIGHTS, SERIES, SERIES / 2, night, .step = 0.02});
        assert_true(found.red >= 0.95 && found.bracketed >= 0.9 && found.invented <= 0.01);
    }
}

static void outliers_neither_hide_a_step_nor_make_one(void **state)
{
    (void)state;
    for (int night = 20; night <= 40; night += 10) {
        tally found = shown((scenario){NIGHTS, SERIES, SERIES / 2, night, 0.02, .outliers = 0.05});
        assert_true(found.red >= 0.9 && found.invented <= 0.01);
    }
}

static void one_series_alone_rarely_raises_a_false_alarm(void **state)
{
    (void)state;
    double alarms = 0;
    for (int trial = 0; trial < 2 * SERIES; trial++)
        alarms += examine((scenario){NIGHTS, 1, .outliers = 0.05 * (trial % 2)}).invented;
    print_message("%.0f alarms in %d series\n", alarms, 2 * SERIES);
    assert_true(alarms <= 0.01 * 2 * SERIES);
}

static void one_step_among_many_series_is_found_alone(void **state)
{
    (void)state;
    double red = 0, invented = 0;
    for (int trial = 0; trial < 20; trial++) {
        tally found = examine((scenario){NIGHTS, 200, 1, 30, .step = 0.02});
        red += found.red;
        invented += found.invented > 0;
    }
    assert_true(red >= 19 && invented <= 1);
}

static void drift_is_called_drift(void **state)
{
    (void)state;
    tally found = shown((scenario){NIGHTS, 400, 200, .drift = 0.05});
    assert_true(found.red >= 0.95 && found.drifting >= 0.8);
}

static void drift_that_starts_late_blames_no_commit(void **state)
{
    (void)state;
    for (int calm = 60; calm <= 140; calm += 80) { /* it ends, or goes on to the last night */
        tally found = shown((scenario){200, 200, 100, .drift = 0.1, .outliers = 0.02, .calm = calm,
                                       .drifting = 60});
        assert_true(found.red >= 0.95 && found.drifting >= 0.9);
    }
}

static void two_steps_are_not_called_drift(void **state)
{
    (void)state;
    for (int apart = 8; apart <= 32; apart *= 2) {
        tally found = shown((scenario){100, 200, 100, 30, .step = 0.04, .stairs = apart});
        assert_true(found.red >= 0.95 && found.drifting <= 0.1);
    }
}

static void a_large_step_needs_three_nights_and_no_more(void **state)
{
    (void)state;
    assert_true(shown((scenario){NIGHTS, 400, 200, NIGHTS - 3, .step = 0.1}).bracketed >= 0.95);
    assert_true(shown((scenario){10, 400, 200, 5, .step = 0.3}).bracketed >= 0.95);
    assert_true(shown((scenario){NIGHTS, 400, 200, NIGHTS - 1, .step = 0.5}).red <= 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_of_two_percent_is_found),
        cmocka_unit_test(outliers_neither_hide_a_step_nor_make_one),
        cmocka_unit_test(one_series_alone_rarely_raises_a_false_alarm),
        cmocka_unit_test(one_step_among_many_series_is_found_alone),
        cmocka_unit_test(drift_is_called_drift),
        cmocka_unit_test(drift_that_starts_late_blames_no_commit),
        cmocka_unit_test(two_steps_are_not_called_drift),
        cmocka_unit_test(a_large_step_needs_three_nights_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
