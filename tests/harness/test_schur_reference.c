/* The reference's damped step against independent figures, and its measures against wrong steps. */
#include "common/memory.h"
#include "problems/generate.h"
#include "reference/cost.h"
#include "reference/schur.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

static const pl_damping USUAL = {PL_DAMP_DIAGONAL, 1e-4};

static void assert_close(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance * fabs(expected)))
        fail_msg("%.12g is not within %g of %.12g", value, tolerance, expected);
}

static double cost_of(const pl_problem *scene)
{
    pl_problem *copy = pl_problem_copy(scene);
    pl_problem_make_graph(copy);
    double cost = pl_reference_graph_cost(&copy->graph, (pl_loss){0});
    pl_problem_destroy(copy);
    return cost;
}

static pl_problem *generate(const char *text)
{
    pl_spec spec;
    pl_error error;
    assert_true(pl_spec_parse(text, &spec, &error));
    pl_problem *problem = pl_problem_generate(&spec, PL_F64, 1, &error);
    assert_non_null(problem);
    pl_spec_free(&spec);
    return problem;
}

static pl_schur_answer solved(const pl_scene *scene, pl_damping damping)
{
    pl_schur_answer answer = pl_schur_answer_create(scene, damping);
    pl_schur_answer_solve(&answer);
    return answer;
}

static double *parameter(pl_scene *scene, int64_t index)
{
    int64_t cameras = PL_CAMERA_SIZE * scene->camera_count;
    return index < cameras ? scene->cameras + index : scene->points + (index - cameras);
}

/* The figures come from a separate implementation in NumPy and SciPy. */
static void reproduces_the_real_scenes(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        double initial_cost, cost_after_step, iterations;
    } scenes[] = {
        {"bal/problem-49-7776-pre.txt.bz2", 8.5091246e5, 4.648193e4, 191},
        {"bal/problem-21-11315-pre.txt.bz2", 4.4132393e6, 3.542514e4, 101},
        {"bal/problem-16-22106-pre.txt.bz2", 4.1856595e6, 1.062590e5, 73},
        {"bal/problem-93-61203-pre.txt.bz2", 5.646900e6, 1.553481e5, 111},
    };
    for (int64_t i = 0; i < PL_COUNT(scenes); i++) {
        char *path = pl_problem_locate(scenes[i].path);
        if (!path)
            skip();
        pl_error error;
        pl_problem *problem = pl_problem_read(path, &error);
        assert_non_null(problem);
        assert_close(cost_of(problem), scenes[i].initial_cost, 2e-7);

        pl_schur_answer answer = solved(&problem->scene, USUAL);
        assert_non_null(answer.step);
        for (int64_t k = 0; k < answer.system->whole_size; k++)
            *parameter(&problem->scene, k) += answer.step[k];
        assert_close(cost_of(problem), scenes[i].cost_after_step, 1e-6);

        double *step = PL_NEW(double, answer.system->whole_size);
        pl_pcg_options options = {1e-8, 1000, 1e8, PL_PRECONDITION_BLOCK_JACOBI};
        pl_outcome outcome;
        assert_int_equal(pl_reduced_pcg(answer.system, &options, step, &outcome), PL_OK);
        /* Rounding delays PCG, so products in extended precision save up to a tenth. */
        assert_close((double)outcome.iterations, scenes[i].iterations, 0.12);
        pl_reduced_back_substitute(answer.system, step);
        assert_close(pl_schur_energy_error(&answer, step), 5e-9, 0.9);
        free(step);
        pl_schur_answer_free(&answer);
        pl_problem_destroy(problem);
        free(path);
    }
}

static void generates_the_benchmark_street(void **state)
{
    (void)state;
    pl_problem *problem = generate("street,cameras=1723,points=156502");
    assert_int_equal(problem->scene.observation_count, 787750);
    assert_close(cost_of(problem), 1.1960752e7, 2e-7);
    pl_problem_destroy(problem);
}

static void rearranging_keeps_the_cost(void **state)
{
    (void)state;
    pl_problem *plain = generate("plaza");
    pl_problem *turned = generate("plaza,rotations=general,order=shuffled");
    assert_close(cost_of(turned), cost_of(plain), 1e-12);
    pl_problem_destroy(plain);
    pl_problem_destroy(turned);
}

/* Under heavy damping lambda times the step is minus the gradient, which differences can check. */
static void check_gradient(const char *spec)
{
    const double lambda = 1e20, h = 1e-6;
    pl_problem *problem = generate(spec);
    pl_scene *scene = &problem->scene;
    pl_schur_answer answer = solved(scene, (pl_damping){PL_DAMP_IDENTITY, lambda});
    for (int64_t k = 0; k < answer.system->whole_size; k++) {
        double *value = parameter(scene, k), kept = *value;
        *value = kept + h;
        double above = cost_of(problem);
        *value = kept - h;
        double slope = (above - cost_of(problem)) / (2 * h);
        *value = kept;
        assert_true(fabs(slope + lambda * answer.step[k]) <= 1e-6 * fabs(slope) + 1e-4);
    }
    pl_schur_answer_free(&answer);
    pl_problem_destroy(problem);
}

static void derivatives_match_differences(void **state)
{
    (void)state;
    check_gradient("plaza,cameras=4,points=6,rotations=general");
    check_gradient("street,cameras=4,points=6,rotations=0");
    check_gradient("street,cameras=4,points=6,rotations=1e-9");
}

static void check_measures(const char *spec)
{
    pl_problem *problem = generate(spec);
    pl_schur_answer answer = solved(&problem->scene, USUAL);
    double *step = pl_duplicate(answer.step, answer.system->whole_size, sizeof(double));
    double u = pl_roundoff(PL_F64);
    assert_true(pl_schur_residual(&answer, step).value <= u * pl_schur_floor(&answer, step));
    assert_true(pl_schur_point_residual(&answer, step).value <=
                u * pl_schur_point_floor(&answer, step));
    assert_true(pl_schur_idle_motion(&answer, step).value == 0);

    step[answer.system->size + 7] += 1e-4;
    pl_measure points = pl_schur_point_residual(&answer, step);
    assert_true(points.value > 1e-7);
    assert_int_equal(points.row, 2);
    assert_true(pl_schur_energy_error(&answer, step) > 1e-7);
    step[PL_CAMERA_SIZE + 3] += 1e-4;
    assert_true(pl_schur_residual(&answer, step).value > 1e-7);
    step[PL_CAMERA_SIZE] = NAN;
    assert_true(isnan(pl_schur_residual(&answer, step).value));
    free(step);
    pl_schur_answer_free(&answer);
    pl_problem_destroy(problem);
}

static void measures_tell_right_from_wrong(void **state)
{
    (void)state;
    check_measures("street");
    check_measures("plaza,rotations=general,order=shuffled");
    check_measures("plaza,flaw=blind-camera");
    check_measures("street,flaw=seen-once");
    check_measures("street,flaw=seen-twice");
    check_measures("plaza,flaw=behind");
    check_measures("street,flaw=long-track");
    check_measures("street,flaw=two-parts");
}

static void notices_what_is_not_finite(void **state)
{
    (void)state;
    const char *specs[] = {"street,flaw=nan-pixel", "street,flaw=inf-camera",
                           "plaza,flaw=inf-point", "plaza,flaw=zero-depth"};
    for (int64_t i = 0; i < PL_COUNT(specs); i++) {
        pl_problem *problem = generate(specs[i]);
        pl_schur_answer answer = pl_schur_answer_create(&problem->scene, USUAL);
        assert_int_equal(answer.status, PL_NOT_FINITE);
        assert_int_equal(problem->truth.status, PL_NOT_FINITE);
        pl_schur_answer_free(&answer);
        pl_problem_destroy(problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generates_the_benchmark_street),
        cmocka_unit_test(rearranging_keeps_the_cost),
        cmocka_unit_test(derivatives_match_differences),
        cmocka_unit_test(measures_tell_right_from_wrong),
        cmocka_unit_test(notices_what_is_not_finite),
        cmocka_unit_test(reproduces_the_real_scenes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
