/* The Levenberg-Marquardt loop, over a back end of one unknown that can be made to fail. */
#include "solvers/shared/lm.h"

#include "tests/solvers/support.h"

/* Minimises (atan(x)^2 + 1) / 2. From beyond 1.4, a Gauss-Newton step overshoots. */
typedef struct toy {
    double x, step, trial, result;
    int failures; /* how many linear solves fail, while claiming a splendid cost */
    pl_status failure;
    double last_lambda, y, trial_y;
    bool last_failed, further_is_nan;
} toy;

static double cost_at(double x)
{
    return (atan(x) * atan(x) + 1) / 2;
}

static pl_status start(void *self, double *cost)
{
    *cost = cost_at(((toy *)self)->x);
    return PL_OK;
}

static pl_status try_step(void *object, pl_damping damping, const pl_pcg_options *options,
                          pl_lm_trial *trial)
{
    (void)options;
    toy *self = object;
    if (self->last_failed)
        assert_true(damping.lambda > self->last_lambda);
    self->last_lambda = damping.lambda;
    self->last_failed = self->failures-- > 0;
    if (self->last_failed) {
        self->trial = 1e9;
        *trial = (pl_lm_trial){self->failure, 1, 0, 1};
        return pl_status_is_numerical(self->failure) ? PL_OK : self->failure;
    }
    double slope = 1 / (1 + self->x * self->x), gradient = slope * atan(self->x);
    double step = -gradient / (slope * slope * (1 + damping.lambda));
    self->trial = self->x + step;
    double predicted = step * (damping.lambda * slope * slope * step - gradient) / 2;
    *trial = (pl_lm_trial){PL_OK, 1, cost_at(self->trial), predicted};
    return PL_OK;
}

static void accept(void *self)
{
    ((toy *)self)->x = ((toy *)self)->trial;
}

static pl_status finish(void *self)
{
    ((toy *)self)->result = ((toy *)self)->x;
    return PL_OK;
}

static pl_status minimize(toy *self, pl_summary *summary)
{
    pl_lm_backend backend = {self, start, try_step, accept, finish, NULL, NULL};
    pl_optimize_options options = pl_optimize_defaults();
    self->result = NAN;
    return pl_lm_minimize(&backend, &(pl_nonlinear){0}, &options, summary);
}

static void damps_a_step_that_overshoots(void **state)
{
    (void)state;
    toy self = {.x = 5};
    pl_summary summary;
    assert_int_equal(minimize(&self, &summary), PL_OK);
    assert_true(summary.rejected_steps > 0);
    assert_true(fabs(self.result) < 1e-3);
}

static void rejects_the_step_of_a_failed_solve(void **state)
{
    (void)state;
    const pl_status failures[] = {PL_NOT_POSITIVE_DEFINITE, PL_NOT_FINITE, PL_BREAKDOWN,
                                  PL_DIVERGED};
    for (int i = 0; i < COUNT(failures); i++) {
        toy self = {.x = 0.5, .failures = 3, .failure = failures[i]};
        pl_summary summary;
        assert_int_equal(minimize(&self, &summary), PL_OK);
        assert_true(summary.rejected_steps >= 3);
        assert_true(fabs(self.result) < 1e-3);
    }
}

/* So much damping makes tiny steps, which must not pass for convergence. */
static void recovers_from_many_failures(void **state)
{
    (void)state;
    toy self = {.x = 0.5, .failures = 10, .failure = PL_BREAKDOWN};
    pl_summary summary;
    assert_int_equal(minimize(&self, &summary), PL_OK);
    assert_true(fabs(self.result) < 1e-3);
}

static void writes_nothing_when_it_fails(void **state)
{
    (void)state;
    toy cases[] = {
        {.x = 0.5, .failures = 1000, .failure = PL_BREAKDOWN},
        {.x = 0.5, .failures = 1, .failure = PL_DEVICE_FAULT},
        {.x = NAN, .failure = PL_NOT_FINITE},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        pl_summary summary;
        assert_int_equal(minimize(&cases[i], &summary), cases[i].failure);
        assert_true(isnan(cases[i].result));
    }
}

/* Near the minimum, with a model that takes the curvature for ten times what it is. */
static pl_status try_short_step(void *object, pl_damping damping, const pl_pcg_options *options,
                                pl_lm_trial *trial)
{
    (void)options;
    toy *self = object;
    double step = self->step = -self->x / (10 * (1 + damping.lambda));
    self->trial = self->x + step;
    *trial = (pl_lm_trial){PL_OK, 1, cost_at(self->trial), -step * self->x / 2};
    return PL_OK;
}

static pl_status try_further(void *object, double factor, double *cost)
{
    toy *self = object;
    self->trial = self->x + factor * self->step;
    *cost = self->further_is_nan ? NAN : cost_at(self->trial);
    return PL_OK;
}

static int64_t count_short_steps(toy self)
{
    pl_lm_backend backend = {&self, start, try_short_step, accept, finish, try_further, NULL};
    pl_optimize_options options = pl_optimize_defaults();
    pl_summary summary;
    assert_int_equal(pl_lm_minimize(&backend, &(pl_nonlinear){0}, &options, &summary), PL_OK);
    assert_true(fabs(self.result) < 1e-2);
    assert_true(summary.cost == cost_at(self.result));
    return summary.steps;
}

static void stretches_a_short_step_if_that_gains(void **state)
{
    (void)state;
    assert_true(count_short_steps((toy){.x = 0.05}) <= 5);
    assert_true(count_short_steps((toy){.x = 0.05, .further_is_nan = true}) > 20);
}

/* Steps in x overshoot, which keeps the damping up; and the damping of y is 1e9 times as strong. */
static pl_status try_stiff_step(void *object, pl_damping damping, const pl_pcg_options *options,
                                pl_lm_trial *trial)
{
    (void)options;
    toy *self = object;
    double step = -1.6 * self->x / (1 + damping.lambda);
    double step_y = -self->y / (1 + 1e9 * damping.lambda);
    self->trial = self->x + step;
    self->trial_y = self->y + step_y;
    double predicted = -step * (self->x + step / 3.2) - step_y * (self->y + step_y / 2);
    *trial = (pl_lm_trial){self->failures-- > 0 ? PL_BREAKDOWN : PL_OK, 1,
                           cost_at(self->trial) + self->trial_y * self->trial_y / 2, predicted};
    return PL_OK;
}

static pl_status start_stiff(void *object, double *cost)
{
    toy *self = object;
    *cost = cost_at(self->x) + self->y * self->y / 2;
    return PL_OK;
}

static void accept_stiff(void *object)
{
    toy *self = object;
    self->x = self->trial;
    self->y = self->trial_y;
}

static void steps_that_damping_keeps_small_are_no_convergence(void **state)
{
    (void)state;
    toy self = {.x = 0.1, .y = 1, .failures = 7};
    pl_lm_backend backend = {&self, start_stiff, try_stiff_step, accept_stiff, finish, NULL, NULL};
    pl_optimize_options options = pl_optimize_defaults();
    pl_summary summary;
    assert_ok(pl_lm_minimize(&backend, &(pl_nonlinear){.model = PL_POSES_2D}, &options, &summary));
    assert_at_most(summary.cost, 0.5001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damps_a_step_that_overshoots),
        cmocka_unit_test(rejects_the_step_of_a_failed_solve),
        cmocka_unit_test(recovers_from_many_failures),
        cmocka_unit_test(stretches_a_short_step_if_that_gains),
        cmocka_unit_test(steps_that_damping_keeps_small_are_no_convergence),
        cmocka_unit_test(writes_nothing_when_it_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
