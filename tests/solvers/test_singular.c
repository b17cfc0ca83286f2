/* How singular systems are refused, by every solver that can run here. */
#include "tests/solvers/scenes.h"

enum { CAMERAS = 5, POINTS = 70, VIEWS = 1500, REDUCED = PL_CAMERA_SIZE * CAMERAS };

static const pl_damping none = {PL_DAMP_IDENTITY, 0}, mild = {PL_DAMP_DIAGONAL, 1e-3};

static void assert_ends_at(pl_plan *plan, int64_t pivot)
{
    pl_outcome outcome = {0};
    assert_int_equal(pl_wait(plan, &outcome), pivot ? PL_NOT_POSITIVE_DEFINITE : PL_OK);
    assert_int_equal(outcome.pivot, pivot);
}

/* The damping reports it, so does each solve, and a better damping forgets it. */
static void assert_fails_at(pl_context *context, const test_scene *scene, int64_t pivot)
{
    double step[REDUCED + PL_POINT_SIZE * POINTS];
    pl_pcg_options options = pl_pcg_defaults(PL_F64);
    pl_plan *plan = NULL;
    assert_ok(pl_schur_create(context, &scene->pattern, &plan));
    assert_ok(pl_set_scene(plan, &scene->values));
    for (int round = 0; round < 4; round++) {
        int64_t expected = round % 2 ? 0 : pivot;
        options.preconditioner = round < 2 ? PL_PRECONDITION_AUTO : PL_PRECONDITION_BLOCK_JACOBI;
        assert_ok(pl_set_damping(plan, expected ? none : mild));
        assert_ends_at(plan, expected);
        assert_ok(pl_schur_solve(plan, &options, step));
        assert_ends_at(plan, expected);
    }
    pl_plan_destroy(plan);
}

/* Gives the views of one camera or point to its predecessor. */
static void hide(const int32_t *indices, int32_t hidden)
{
    for (int i = 0; i < VIEWS; i++)
        ((int32_t *)indices)[i] -= indices[i] == hidden;
}

static void the_first_unseen_block_is_named(void **state)
{
    pl_context *context = open_or_skip(*state);
    uint64_t seed = 21;
    test_scene scene = random_scene(&seed, CAMERAS, POINTS, VIEWS);
    assert_fails_at(context, &scene, REDUCED + PL_POINT_SIZE * (POINTS - 1) + 1);

    scene.pattern.points--; /* the unseen one */
    assert_fails_at(context, &scene, PL_CAMERA_SIZE * (CAMERAS - 1) + 1);
    hide(scene.pattern.camera_index, 2);
    assert_fails_at(context, &scene, PL_CAMERA_SIZE * 2 + 1);

    hide(scene.pattern.point_index, 40);
    hide(scene.pattern.point_index, 7);
    assert_fails_at(context, &scene, REDUCED + PL_POINT_SIZE * 7 + 1);
    free_scene(scene);
    pl_context_destroy(context);
}

/* With nothing fixed, the whole scene may turn, shift and grow. Every block has a factor, but the
 * reduced system has none: the last camera but one holds the scale, and the last holds the rest. */
static void a_direct_solve_names_the_camera(void **state)
{
    pl_context *context = open_or_skip(*state);
    uint64_t seed = 22;
    test_scene scene = random_scene(&seed, CAMERAS, POINTS, VIEWS);
    int64_t cameras = --scene.pattern.cameras;
    scene.pattern.points--;
    double step[REDUCED + PL_POINT_SIZE * POINTS];
    pl_plan *plan = NULL;
    assert_ok(pl_schur_create(context, &scene.pattern, &plan));
    assert_ok(pl_set_scene(plan, &scene.values));
    assert_ok(pl_set_damping(plan, none));
    assert_ends_at(plan, 0);

    pl_outcome outcome = {0};
    assert_ok(pl_schur_solve(plan, NULL, step));
    assert_int_equal(pl_wait(plan, &outcome), PL_NOT_POSITIVE_DEFINITE);
    assert_int_equal(outcome.pivot % PL_CAMERA_SIZE, 1);
    assert_in_range(outcome.pivot / PL_CAMERA_SIZE, cameras - 2, cameras - 1);
    pl_plan_destroy(plan);
    free_scene(scene);
    pl_context_destroy(context);
}

enum { LINKS = 300, ENTRIES = 3 * LINKS + 1 };

typedef struct chain {
    int32_t start[LINKS + 2], column[ENTRIES];
    double values[ENTRIES];
} chain;

/* A Laplacian with random weights, singular but for `shift` and the rounding of its diagonal. */
static chain make_chain(uint64_t *seed, double shift)
{
    chain made = {0};
    int count = 0;
    double left = 0;
    for (int row = 0; row <= LINKS; row++) {
        double right = row < LINKS ? 1.25 + 0.75 * random_real(seed) : 0;
        const double entries[] = {-left, left + right + shift, -right};
        for (int k = 0; k < COUNT(entries); k++) {
            if (entries[k] == 0)
                continue;
            made.column[count] = row + k - 1;
            made.values[count++] = entries[k];
        }
        made.start[row + 1] = count;
        left = right;
    }
    return made;
}

/* Solves for a b of ones, which no singular Laplacian's range holds. */
static pl_status solve_chain(pl_context *context, const chain *a, pl_outcome *outcome)
{
    pl_sparse_pattern pattern = {PL_F64, LINKS + 1, LINKS + 1, 1, 1, ENTRIES, a->start, a->column};
    pl_pcg_options options = pl_pcg_defaults(PL_F64);
    options.max_iterations = 10 * LINKS;
    double b[LINKS + 1], x[LINKS + 1];
    for (int i = 0; i <= LINKS; i++)
        b[i] = 1;
    pl_plan *plan = NULL;
    assert_ok(pl_pcg_create(context, &pattern, &plan));
    assert_ok(pl_set_values(plan, a->values));
    assert_ok(pl_pcg_solve(plan, &options, b, x));
    pl_status status = pl_wait(plan, outcome);
    pl_plan_destroy(plan);
    return status;
}

static void pcg_solves_no_system_without_a_solution(void **state)
{
    pl_context *context = open_or_skip(*state);
    uint64_t seed = 23;
    pl_outcome outcome = {0};
    for (int draw = 0; draw < 10; draw++) {
        chain singular = make_chain(&seed, 0);
        assert_true(pl_status_is_numerical(solve_chain(context, &singular, &outcome)));
        assert_true(outcome.residual > 1e-2);
    }
    chain ill_conditioned = make_chain(&seed, 1e-11);
    assert_ok(solve_chain(context, &ill_conditioned, &outcome));
    assert_at_most(outcome.residual, 1e-3);
    assert_true(outcome.residual > 1e-7); /* the true one, not the loop's */
    pl_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON("cpu", the_first_unseen_block_is_named),
        ON("tuned", the_first_unseen_block_is_named),
        ON("vendor", the_first_unseen_block_is_named),
        ON("tuned", a_direct_solve_names_the_camera),
        ON("cpu", pcg_solves_no_system_without_a_solution),
        ON("tuned", pcg_solves_no_system_without_a_solution),
        ON("vendor", pcg_solves_no_system_without_a_solution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
