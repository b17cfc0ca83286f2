/* What the C API refuses, and what it says. */
#include "tests/solvers/scenes.h"

#define assert_refused(context, call, status, text)                                                \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_mentions(context, text);                                                            \
    } while (0)

#define assert_misuse(call, text) assert_refused(*state, call, PL_MISUSE, text)

static void check_context(const pl_solver *solver, pl_context_options options, pl_status status,
                          const char *text)
{
    pl_context *context = NULL;
    pl_plan *plan = NULL;
    assert_refused(context, pl_context_create(solver, &options, &context), status, text);
    assert_refused(context, pl_qr_create(context, &(pl_dense_shape){PL_F64, 1, 1, 1, false}, &plan),
                   PL_MISUSE, text);
    pl_context_destroy(context);
}

static void bad_solvers_and_settings(void **state)
{
    pl_solver solver = *((pl_context *)*state)->solver;
    pl_context_options plain = {0};
    check_context(pl_find_solver("none such"), plain, PL_MISUSE, "no solver");
    check_context(&solver, (pl_context_options){.arrays = PL_DEVICE_MEMORY}, PL_UNSUPPORTED,
                  "device arrays");
    solver.setting_keys = (const char *const[]){"tile", "warps", NULL};
    check_context(&solver,
                  (pl_context_options){.settings = (const char *const[]){"tile=1", "til=2", NULL}},
                  PL_MISUSE, "no setting 'til' (it has tile, warps)");
    check_context(&solver, (pl_context_options){.settings = (const char *const[]){"tile", NULL}},
                  PL_MISUSE, "key=value");
    solver.version++;
    check_context(&solver, plain, PL_UNSUPPORTED, "version");
}

static void what_a_solver_lacks(void **state)
{
    pl_solver solver = *((pl_context *)*state)->solver;
    pl_dense_ops incomplete = *solver.cholesky;
    incomplete.wait = NULL;
    solver.capabilities = PL_CAN_F64;
    solver.qr = NULL;
    pl_dense_shape shape = {PL_F32, 2, 2, 1, false};
    pl_context *context = NULL;
    pl_plan *plan = NULL;
    assert_ok(pl_context_create(&solver, NULL, &context));
    assert_refused(context, pl_qr_create(context, &shape, &plan), PL_UNSUPPORTED, "has no qr");
    assert_refused(context, pl_cholesky_create(context, &shape, &plan), PL_UNSUPPORTED, "f32");
    solver.cholesky = &incomplete;
    assert_refused(context, pl_cholesky_create(context, &shape, &plan), PL_MISUSE, "lacks");
    assert_null(plan);
    pl_context_destroy(context);
}

static void bad_shapes(void **state)
{
    const struct {
        pl_dense_shape shape;
        pl_status status;
        const char *text;
    } cases[] = {
        {{PL_F64, 2, 3, 1, false}, PL_MISUSE, "rows is 2"},
        {{PL_F64, 2, -1, 1, false}, PL_MISUSE, "cols is -1"},
        {{PL_F64, 2, 2, 0, false}, PL_MISUSE, "max_rhs"},
        {{7, 2, 2, 1, false}, PL_MISUSE, "precision"},
        {{PL_F64, 1LL << 31, 2, 1, false}, PL_UNSUPPORTED, "past the limit"},
        {{PL_F64, INT32_MAX, INT32_MAX, 1, false}, PL_UNSUPPORTED, "2^48"},
    };
    pl_plan *plan = NULL;
    for (int i = 0; i < COUNT(cases); i++)
        assert_refused(*state, pl_qr_create(*state, &cases[i].shape, &plan), cases[i].status,
                       cases[i].text);
    assert_misuse(pl_cholesky_create(*state, &cases[0].shape, &plan), "square");
    assert_misuse(pl_cholesky_create(*state, NULL, &plan), "structure");
    assert_int_equal(pl_wait(plan, NULL), PL_MISUSE);
}

static void bad_patterns(void **state)
{
    const struct {
        int32_t row_start[4], column[2];
        const char *text;
    } cases[] = {
        {{1, 1, 1, 2}, {0, 1}, "runs from 1"},      {{0, 1, 1, 1}, {0, 1}, "not from 0 to 2"},
        {{0, 9, 1, 2}, {0, 1}, "falls from 9"},     {{0, 1, 1, 2}, {0, 2}, "column[1] is 2"},
        {{0, 1, 1, 2}, {-1, 0}, "column[0] is -1"},
    };
    pl_plan *plan = NULL;
    for (int i = 0; i < COUNT(cases); i++) {
        pl_sparse_pattern pattern = {PL_F64, 3, 2, 1, 1, 2, cases[i].row_start, cases[i].column};
        assert_misuse(pl_spmv_create(*state, &pattern, &plan), cases[i].text);
    }
    pl_sparse_pattern half = {PL_F64, 2, 2, 1, 1, 3, (int32_t[]){0, 2, 3}, (int32_t[]){0, 1, 1}};
    assert_misuse(pl_pcg_create(*state, &half, &plan), "only the upper");
    pl_scene_pattern scene = {PL_F64, 2, 2, 2, cases[0].column, cases[3].column};
    assert_misuse(pl_schur_create(*state, &scene, &plan), "point_index[1] is 2");
    scene.cameras = INT32_MAX / 8;
    assert_refused(*state, pl_schur_create(*state, &scene, &plan), PL_UNSUPPORTED, "unknowns");
}

static void dense_calls_out_of_order(void **state)
{
    double a[] = {1, 0, 0, -1};
    double b[] = {1, 1};
    double x[] = {7, 7};
    pl_plan *plan = NULL;
    assert_ok(pl_cholesky_create(*state, &(pl_dense_shape){PL_F64, 2, 2, 1, false}, &plan));
    assert_misuse(pl_solve(plan, 1, b, 2, x, 2), "factorisation");
    assert_ok(pl_factorize(plan, a, 2));
    assert_int_equal(pl_wait(plan, NULL), PL_NOT_POSITIVE_DEFINITE);
    assert_misuse(pl_solve(plan, 1, b, 2, x, 2), "factorisation");

    a[3] = 1;
    assert_ok(pl_factorize(plan, a, 2));
    assert_ok(pl_wait(plan, NULL));
    assert_mentions(*state, "factorisation"); /* a success leaves the last message */
    assert_misuse(pl_factorize(plan, a, 1), "leading dimension of a");
    assert_misuse(pl_solve(plan, 2, b, 2, x, 2), "max_rhs");
    assert_misuse(pl_solve(plan, 1, NULL, 2, x, 2), "b is NULL");
    assert_misuse(pl_solve(plan, 1, x, 2, x, 2), "same array");
    assert_misuse(pl_set_values(plan, a), "another operation");
    assert_true(x[0] == 7 && x[1] == 7);

    /* Neither misuse nor a bad right side spoils factors that are known to be good. */
    assert_ok(pl_solve(plan, 1, (double[]){NAN, 1}, 2, x, 2));
    assert_int_equal(pl_wait(plan, NULL), PL_NOT_FINITE);
    assert_ok(pl_solve(plan, 1, b, 2, x, 2));
    assert_ok(pl_wait(plan, NULL));
    assert_memory_equal(x, b, sizeof b);
    pl_plan_destroy(plan);
}

static void schur_calls_out_of_order(void **state)
{
    const pl_pcg_options bad_options[] = {
        {NAN, 10, 10, 0}, {-1, 10, 10, 0}, {0.1, -1, 10, 0}, {0.1, 10, 0, 0}, {0.1, 10, 10, 99},
    };
    const pl_damping damping = {PL_DAMP_IDENTITY, 1};
    uint64_t seed = 1;
    test_scene scene = random_scene(&seed, 2, 2, 3);
    double step[24] = {7};
    pl_plan *plan = NULL;
    assert_ok(pl_schur_create(*state, &scene.pattern, &plan));
    assert_misuse(pl_set_damping(plan, damping), "needs values");
    assert_ok(pl_set_scene(plan, &scene.values));
    assert_misuse(pl_set_damping(plan, (pl_damping){PL_DAMP_IDENTITY, -1}), "lambda");
    assert_ok(pl_set_damping(plan, damping));
    for (int i = 0; i < COUNT(bad_options); i++)
        assert_int_equal(pl_schur_solve(plan, &bad_options[i], step), PL_MISUSE);
    assert_ok(pl_set_scene(plan, &scene.values));
    assert_misuse(pl_schur_solve(plan, NULL, step), "needs damping");
    assert_true(step[0] == 7);
    pl_plan_destroy(plan);
    free_scene(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_solvers_and_settings),
        cmocka_unit_test(what_a_solver_lacks),
        cmocka_unit_test(bad_shapes),
        cmocka_unit_test(bad_patterns),
        cmocka_unit_test(dense_calls_out_of_order),
        cmocka_unit_test(schur_calls_out_of_order),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
