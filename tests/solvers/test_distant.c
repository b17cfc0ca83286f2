/* pl_optimize far from the origin and far from the minimum, by every solver that can run here. */
#include "tests/solvers/support.h"

enum { CAMERAS = 4, POINTS = 30, VIEWS = CAMERAS * POINTS, SURVEYED = 6, FOCAL = 800 };

typedef struct survey {
    double poses[CAMERAS * PL_CAMERA_SIZE], points[POINTS][3], pixels[VIEWS][2];
    double lens[PL_LENS_SIZE];
    int32_t camera[VIEWS], point[VIEWS], lens_index[CAMERAS], lens_kind;
    bool fixed[POINTS];
} survey;

/* Cameras that look along z at a cloud around (east, 0, 0). A few of its points are fixed. */
static pl_nonlinear make_survey(survey *made, pl_model model, double east)
{
    uint64_t seed = 31;
    bool is_bal = model == PL_BAL_SCENE;
    *made = (survey){.lens = {FOCAL}, .lens_kind = PL_SIMPLE_PINHOLE};
    for (int j = 0; j < POINTS; j++) {
        double point[3] = {3 * random_real(&seed), 3 * random_real(&seed), 3 * random_real(&seed)};
        for (int i = 0; i < CAMERAS; i++) {
            int k = j * CAMERAS + i;
            double depth = 10 + (is_bal ? -point[2] : point[2]);
            made->camera[k] = i;
            made->point[k] = j;
            made->pixels[k][0] = FOCAL * (point[0] + i) / depth + random_real(&seed);
            made->pixels[k][1] = FOCAL * (point[1] + i % 2) / depth + random_real(&seed);
        }
        made->fixed[j] = j < SURVEYED;
        for (int axis = 0; axis < 3; axis++)
            made->points[j][axis] = point[axis] + 0.05 * random_real(&seed) + (axis ? 0 : east);
    }
    for (int64_t i = 0; i < CAMERAS; i++) {
        double x = (double)i - east, y = (double)(i % 2);
        const double bal[] = {0, 0, 0, x, y, -10, FOCAL, 0, 0}, colmap[] = {x, y, 10, 0, 0, 0, 1};
        memcpy(made->poses + i * pl_sizes_of(model).pose, is_bal ? bal : colmap,
               is_bal ? sizeof bal : sizeof colmap);
    }
    return (pl_nonlinear){.model = model,
                          .poses = {CAMERAS, made->poses},
                          .points = {POINTS, made->points, made->fixed},
                          .lenses = {!is_bal, made->lens},
                          .lens_index = made->lens_index,
                          .lens_kind = &made->lens_kind,
                          .factors = VIEWS,
                          .first = made->camera,
                          .second = made->point,
                          .measurements = made->pixels};
}

static double cost_of(pl_context *context, const pl_nonlinear *problem)
{
    pl_optimize_options options = pl_optimize_defaults();
    options.max_steps = 0;
    pl_summary summary;
    pl_optimize(context, problem, &options, &summary);
    return summary.initial_cost;
}

/* Returns the reported cost, which must be that of the result. */
static double minimize(pl_context *context, const pl_nonlinear *problem)
{
    pl_summary summary;
    assert_ok(pl_optimize(context, problem, NULL, &summary));
    assert_at_most(fabs(summary.cost - cost_of(context, problem)), 1e-7 * summary.cost + 1e-20);
    assert_at_most(summary.cost, summary.initial_cost);
    return summary.cost;
}

static void a_scene_in_map_coordinates_has_the_same_minimum(void **state)
{
    pl_context *context = open_or_skip(*state);
    for (pl_model model = PL_BAL_SCENE; model <= PL_COLMAP_SCENE; model++) {
        survey near, far;
        pl_nonlinear local = make_survey(&near, model, 0), mapped = make_survey(&far, model, 5e6);
        survey start = far;
        double least = minimize(context, &local);
        assert_at_most(fabs(minimize(context, &mapped) - least), 1e-4 * least);
        assert_memory_equal(far.points, start.points, SURVEYED * sizeof *far.points);
        assert_at_most(fabs(far.points[SURVEYED][0] - 5e6 - near.points[SURVEYED][0]), 1e-2);
    }
    pl_context_destroy(context);
}

static double minimize_in_floats(pl_context *context, pl_model model, double east)
{
    survey made;
    pl_nonlinear problem = make_survey(&made, model, east);
    problem.precision = PL_F32;
    problem.poses.values = typed_copy(PL_F32, made.poses, COUNT(made.poses));
    problem.points.values = typed_copy(PL_F32, (double *)made.points, (int64_t)3 * POINTS);
    problem.measurements = typed_copy(PL_F32, (double *)made.pixels, (int64_t)2 * VIEWS);
    problem.lenses.values = typed_copy(PL_F32, made.lens, PL_LENS_SIZE);
    double cost = minimize(context, &problem);
    minimize(context, &problem); /* from here, rounding can only just undo the search */
    test_free(problem.lenses.values);
    test_free(problem.poses.values);
    test_free(problem.points.values);
    test_free((void *)problem.measurements);
    return cost;
}

/* Floats near 100,000 are 0.008 apart, which is most of a pixel here. */
static void a_scene_in_floats_loses_only_their_rounding(void **state)
{
    pl_context *context = open_or_skip(*state);
    for (pl_model model = PL_BAL_SCENE; model <= PL_COLMAP_SCENE; model++) {
        double least = minimize_in_floats(context, model, 0);
        assert_at_most(minimize_in_floats(context, model, 300), 1.01 * least);
        assert_at_most(minimize_in_floats(context, model, 1e5), 1.1 * least);
    }
    pl_context_destroy(context);
}

/* Three poses in a row, of which the first is fixed. */
static pl_nonlinear make_row(void *poses, const float *edges, const float *information)
{
    static const int32_t first[] = {0, 1}, second[] = {1, 2};
    static const bool fixed[] = {true, false, false};
    return (pl_nonlinear){.model = PL_POSES_2D,
                          .precision = PL_F32,
                          .poses = {3, poses, fixed},
                          .factors = 2,
                          .first = first,
                          .second = second,
                          .measurements = edges,
                          .information = information};
}

/* These floats are 0.5 apart. The minimum is at 1.2 and 2.4, so rounding strains the stiff edge. */
static void rounding_to_floats_leaves_a_graph_no_worse(void **state)
{
    pl_context *context = open_or_skip(*state);
    const float edges[] = {1.2F, 0, 0, 1.2F, 0, 0};
    const float information[] = {1, 0, 0, 1, 0, 1, 100, 0, 0, 1, 0, 1};
    float poses[] = {5e6F, 0, 0, 5e6F + 1, 0, 0, 5e6F + 2, 0, 0};
    pl_nonlinear problem = make_row(poses, edges, information);
    minimize(context, &problem);
    assert_true(poses[6] == 5e6F + 2);

    poses[6] = 5e6F + 9;
    minimize(context, &problem);
    assert_true(poses[6] == 5e6F + 2.5F);
    pl_context_destroy(context);
}

static void a_wild_start_does_not_end_the_search_early(void **state)
{
    pl_context *context = open_or_skip(*state);
    const float edges[] = {1, 0, 0, 1, 0, 0}, information[] = {1, 0, 0, 1, 0, 1, 1, 0, 0, 1, 0, 1};
    float poses[] = {0, 0, 0, 1, 0, 0, 1e25F, 0, 0};
    pl_nonlinear problem = make_row(poses, edges, information);
    assert_at_most(minimize(context, &problem), 1e-10);
    pl_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON("cpu", a_scene_in_map_coordinates_has_the_same_minimum),
        ON("tuned", a_scene_in_map_coordinates_has_the_same_minimum),
        ON("cpu", a_scene_in_floats_loses_only_their_rounding),
        ON("tuned", a_scene_in_floats_loses_only_their_rounding),
        ON("cpu", rounding_to_floats_leaves_a_graph_no_worse),
        ON("tuned", rounding_to_floats_leaves_a_graph_no_worse),
        ON("cpu", a_wild_start_does_not_end_the_search_early),
        ON("tuned", a_wild_start_does_not_end_the_search_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
