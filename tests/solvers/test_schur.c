/* The Schur step of the cpu solver, through the C API, against the whole damped system. */
#include "solvers/shared/camera.h"
#include "solvers/shared/small_blocks.h"
#include "tests/solvers/scenes.h"

#include <omp.h>

enum { CAMERAS = 5, POINTS = 20, REDUCED = 9 * CAMERAS, UNKNOWNS = REDUCED + 3 * POINTS };

static const pl_damping mild = {PL_DAMP_DIAGONAL, 1e-3};

/* The damped normal equations, with the right side as a last column. */
typedef struct whole_system {
    double entry[UNKNOWNS][UNKNOWNS + 1];
} whole_system;

static void add_observation(const test_scene *scene, int index, whole_system *system)
{
    int camera = 9 * scene->pattern.camera_index[index];
    int point = REDUCED + 3 * scene->pattern.point_index[index];
    double frame[PL_FRAME_SIZE];
    double residual[2];
    double by_camera[18];
    double by_point[6];
    pl_camera_frame(scene->numbers + camera, frame);
    pl_camera_linearize(frame, scene->numbers + point, scene->numbers + UNKNOWNS + 2 * index,
                        residual, by_camera, by_point);
    for (int k = 0; k < 2; k++) {
        double row[UNKNOWNS + 1] = {[UNKNOWNS] = -residual[k]};
        memcpy(row + camera, by_camera + 9 * k, 9 * sizeof *row);
        memcpy(row + point, by_point + 3 * k, 3 * sizeof *row);
        for (int i = 0; i < UNKNOWNS; i++)
            for (int j = 0; row[i] != 0 && j <= UNKNOWNS; j++)
                system->entry[i][j] += row[i] * row[j];
    }
}

/* Gauss-Jordan elimination of the unknowns from `first` on. */
static whole_system *eliminated_system(const test_scene *scene, pl_damping damping, int first)
{
    whole_system *system = new_array(1, sizeof *system);
    for (int i = 0; i < scene->pattern.observations; i++)
        add_observation(scene, i, system);
    for (int i = 0; i < UNKNOWNS; i++)
        system->entry[i][i] += pl_damping_term(damping, system->entry[i][i]);
    for (int pivot = first; pivot < UNKNOWNS; pivot++) {
        for (int i = 0; i < UNKNOWNS; i++) {
            double factor = system->entry[i][pivot] / system->entry[pivot][pivot];
            for (int j = 0; i != pivot && j <= UNKNOWNS; j++)
                system->entry[i][j] -= factor * system->entry[pivot][j];
        }
    }
    return system;
}

static void exact_step(const test_scene *scene, pl_damping damping, double *step)
{
    whole_system *system = eliminated_system(scene, damping, 0);
    for (int i = 0; i < UNKNOWNS; i++)
        step[i] = system->entry[i][UNKNOWNS] / system->entry[i][i];
    test_free(system);
}

static pl_plan *damped_plan(pl_context *context, const test_scene *scene)
{
    pl_plan *plan = NULL;
    assert_ok(pl_schur_create(context, &scene->pattern, &plan));
    assert_ok(pl_set_scene(plan, &scene->values));
    assert_ok(pl_set_damping(plan, mild));
    return plan;
}

static pl_pcg_options block_jacobi(void)
{
    pl_pcg_options options = pl_pcg_defaults(PL_F64);
    options.preconditioner = PL_PRECONDITION_BLOCK_JACOBI;
    return options;
}

static pl_status run(pl_plan *plan, pl_pcg_options options, void *step, pl_outcome *outcome)
{
    assert_ok(pl_schur_solve(plan, &options, step));
    return pl_wait(plan, outcome);
}

static void steps_solve_the_whole_system(void **state)
{
    const pl_damping dampings[] = {{PL_DAMP_DIAGONAL, 1e2}, {PL_DAMP_IDENTITY, 0.1}, mild, mild};
    const int observations[] = {0, 1, 25, 90, 1500};
    uint64_t seed = 5;
    for (int trial = 0; trial < COUNT(observations); trial++) {
        test_scene scene = random_scene(&seed, CAMERAS, POINTS, observations[trial]);
        pl_plan *plan = damped_plan(*state, &scene);
        for (int i = 0; i < 2 * COUNT(dampings); i++) {
            double step[UNKNOWNS];
            double expected[UNKNOWNS];
            pl_pcg_options options = i % 2 ? block_jacobi() : pl_pcg_defaults(PL_F64);
            /* With one observation S cancels, and nothing finer can be vouched for. */
            options.tolerance = observations[trial] == 1 ? 1e-9 : 1e-12;
            exact_step(&scene, dampings[i / 2], expected);
            assert_ok(pl_set_damping(plan, dampings[i / 2]));
            assert_ok(run(plan, options, step, NULL));
            assert_at_most(relative_error(PL_F64, step, expected, UNKNOWNS), 1e-8);
        }
        pl_plan_destroy(plan);
        free_scene(scene);
    }
}

static void cancelled_digits_are_admitted(void **state)
{
    uint64_t seed = 7;
    test_scene scene = random_scene(&seed, CAMERAS, POINTS, 1);
    pl_plan *plan = damped_plan(*state, &scene);
    double step[UNKNOWNS];
    pl_outcome outcome;
    assert_ok(pl_set_damping(plan, (pl_damping){PL_DAMP_DIAGONAL, 1e-12}));
    assert_int_equal(run(plan, pl_pcg_defaults(PL_F64), step, &outcome), PL_NOT_CONVERGED);
    assert_true(outcome.residual > 1e-4);
    assert_ok(pl_set_damping(plan, mild));
    assert_ok(run(plan, pl_pcg_defaults(PL_F64), step, NULL));
    pl_plan_destroy(plan);
    free_scene(scene);
}

static void single_precision_solves_the_rounded_scene(void **state)
{
    enum { NUMBERS = UNKNOWNS + 2 * 90 };
    uint64_t seed = 6;
    test_scene scene = random_scene(&seed, CAMERAS, POINTS, 90);
    float *numbers = typed_copy(PL_F32, scene.numbers, NUMBERS);
    pl_widen_reals(PL_F32, numbers, 0, NUMBERS, scene.numbers);
    scene.pattern.precision = PL_F32;
    scene.values = (pl_scene_values){numbers, numbers + REDUCED, numbers + UNKNOWNS};
    pl_plan *plan = damped_plan(*state, &scene);
    float step[UNKNOWNS];
    double expected[UNKNOWNS];
    exact_step(&scene, mild, expected);
    assert_ok(run(plan, block_jacobi(), step, NULL));
    assert_at_most(relative_error(PL_F32, step, expected, UNKNOWNS), 1e-5);
    pl_plan_destroy(plan);
    test_free(numbers);
    free_scene(scene);
}

static void check_part(pl_plan *plan, pl_schur_part part, const double *in, const double *expected)
{
    double out[REDUCED];
    assert_ok(pl_schur_apply(plan, part, in, out));
    assert_ok(pl_wait(plan, NULL));
    assert_at_most(relative_error(PL_F64, out, expected, REDUCED), 1e-9);
}

static void parts_match_the_eliminated_system(void **state)
{
    uint64_t seed = 7;
    test_scene scene = random_scene(&seed, CAMERAS, POINTS, 120);
    whole_system *system = eliminated_system(&scene, mild, REDUCED);
    double *v = random_reals(&seed, REDUCED);
    double right_side[REDUCED];
    double product[REDUCED] = {0};
    double block_product[REDUCED] = {0};
    for (int i = 0; i < REDUCED; i++) {
        right_side[i] = system->entry[i][UNKNOWNS];
        for (int j = 0; j < REDUCED; j++) {
            product[i] += system->entry[i][j] * v[j];
            block_product[i] += i / 9 == j / 9 ? system->entry[i][j] * v[j] : 0;
        }
    }
    pl_plan *plan = damped_plan(*state, &scene);
    check_part(plan, PL_SCHUR_RHS, NULL, right_side);
    check_part(plan, PL_SCHUR_PRODUCT, v, product);
    check_part(plan, PL_SCHUR_PRECONDITIONER, block_product, v);
    pl_plan_destroy(plan);
    test_free(v);
    test_free(system);
    free_scene(scene);
}

static void a_rejected_iteration_is_rolled_back(void **state)
{
    uint64_t seed = 8;
    test_scene scene = random_scene(&seed, CAMERAS, POINTS, 90);
    pl_plan *plan = damped_plan(*state, &scene);
    double rejected[UNKNOWNS];
    double limited[UNKNOWNS];
    pl_outcome first;
    pl_outcome second;
    pl_pcg_options options = block_jacobi();
    options.rejection_ratio = 1;
    assert_int_equal(run(plan, options, rejected, &first), PL_DIVERGED);
    options = block_jacobi();
    options.max_iterations = first.iterations;
    assert_int_equal(run(plan, options, limited, &second), PL_NOT_CONVERGED);
    assert_mentions(*state, "not converged after");
    assert_true(first.iterations > 0 && first.residual == second.residual);
    assert_memory_equal(rejected, limited, sizeof limited);
    pl_plan_destroy(plan);
    free_scene(scene);
}

static void a_bad_system_fails_until_it_is_mended(void **state)
{
    const int places[] = {0, REDUCED - 1, REDUCED, UNKNOWNS - 1, UNKNOWNS + 7};
    uint64_t seed = 9;
    test_scene scene = random_scene(&seed, CAMERAS, POINTS, 90);
    pl_plan *plan = damped_plan(*state, &scene);
    double before[UNKNOWNS];
    double after[UNKNOWNS];
    assert_ok(run(plan, block_jacobi(), before, NULL));
    for (int i = 0; i < 2 * COUNT(places); i++) {
        double kept = scene.numbers[places[i / 2]];
        scene.numbers[places[i / 2]] = i % 2 ? NAN : INFINITY;
        assert_ok(pl_set_scene(plan, &scene.values));
        assert_ok(pl_set_damping(plan, mild));
        assert_int_equal(run(plan, block_jacobi(), after, NULL), PL_NOT_FINITE);
        assert_int_equal(run(plan, block_jacobi(), after, NULL), PL_NOT_FINITE);
        scene.numbers[places[i / 2]] = kept;
    }
    assert_ok(pl_set_scene(plan, &scene.values));
    assert_ok(pl_set_damping(plan, (pl_damping){PL_DAMP_IDENTITY, 0}));
    assert_int_equal(run(plan, block_jacobi(), after, NULL), PL_NOT_POSITIVE_DEFINITE);
    assert_ok(pl_set_damping(plan, mild));
    assert_ok(run(plan, block_jacobi(), after, NULL));
    assert_memory_equal(before, after, sizeof before);
    pl_plan_destroy(plan);
    free_scene(scene);
}

static void bits_do_not_depend_on_the_threads(void **state)
{
    uint64_t seed = 10;
    test_scene scene = random_scene(&seed, 12, 5000, 20000);
    double *steps = new_array(2 * scene.unknowns, sizeof *steps);
    for (int i = 0; i < 2; i++) {
        omp_set_num_threads(1 + 2 * i);
        pl_plan *plan = damped_plan(*state, &scene);
        pl_pcg_options options = block_jacobi();
        options.tolerance = 1e-3;
        assert_ok(run(plan, options, steps + i * scene.unknowns, NULL));
        pl_plan_destroy(plan);
    }
    assert_memory_equal(steps, steps + scene.unknowns, scene.unknowns * sizeof *steps);
    test_free(steps);
    free_scene(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_solve_the_whole_system),
        cmocka_unit_test(cancelled_digits_are_admitted),
        cmocka_unit_test(single_precision_solves_the_rounded_scene),
        cmocka_unit_test(parts_match_the_eliminated_system),
        cmocka_unit_test(a_rejected_iteration_is_rolled_back),
        cmocka_unit_test(a_bad_system_fails_until_it_is_mended),
        cmocka_unit_test(bits_do_not_depend_on_the_threads),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
