/* Every script draws awkward data, and no name can act in gnuplot or in the SVG. */
#include "plots/figure.h"
#include "tests/results/simulate.h"

#include <string.h>

static char *draw(pl_figure *figure)
{
    pl_error error;
    char *svg = pl_figure_draw(figure, &error);
    if (!svg)
        fail_msg("%s", error.message);
    pl_figure_release(figure);
    return svg;
}

static void one_point_and_a_wide_range_are_drawn(void **state)
{
    (void)state;
    static const char *const scripts[] = {"time.gp", "speedup.gp", "error.gp", "roofline.gp",
                                          "convergence.gp"};
    for (int i = 0; i < 2 * PL_COUNT(scripts); i++) {
        pl_figure figure = {
            .script = scripts[i / 2], .x_label = "size", .parameters = {i % 2, i % 2}};
        pl_figure_add(&figure, "tuned", 1, 1);
        if (i % 2)
            pl_figure_add(&figure, "mine", 1e90, 1e-90);
        char *svg = draw(&figure);
        assert_memory_equal(svg, "<svg", 4);
        assert_non_null(strstr(svg, "tuned<"));
        assert_int_equal(strstr(svg, "mine<") != NULL, i % 2);
        free(svg);
    }
}

static void points_with_no_place_are_left_out(void **state)
{
    (void)state;
    pl_figure figure = {.script = "time.gp", .x_label = "size"};
    pl_figure_add(&figure, "a", 0, 1);
    pl_figure_add(&figure, "a", 1, NAN);
    pl_figure_add(&figure, "a", INFINITY, 1);
    assert_int_equal(figure.count, 0);
}

static void a_regular_keeps_its_colour_when_alone(void **state)
{
    (void)state;
    static const char *const cards[] = {"first", "second", NULL};
    pl_figure figure = {.script = "time.gp", .x_label = "size", .regulars = cards};
    pl_figure_add(&figure, "second", 1, 1);
    char *svg = draw(&figure);
    assert_non_null(strstr(svg, "rgb(213,  94,   0)")); /* the second style's */
    free(svg);
}

static void names_stay_text(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"my_solver", "my_solver<"}, {"`echo ran`", "?echo ran?"}, {"END", "END<"},
        {"<b>&#60;", "?b???60?"},    {"a\nEND\nb", "a?END?b"},     {"größe", "größe"},
    };
    pl_figure figure = {.script = "time.gp", .x_label = "size"};
    for (int i = 0; i < PL_COUNT(names); i++)
        pl_figure_add(&figure, names[i][0], 1 + i, 1);
    char *svg = draw(&figure);
    for (int i = 0; i < PL_COUNT(names); i++)
        if (!strstr(svg, names[i][1]))
            fail_msg("no %s", names[i][1]);
    free(svg);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_point_and_a_wide_range_are_drawn),
        cmocka_unit_test(points_with_no_place_are_left_out),
        cmocka_unit_test(a_regular_keeps_its_colour_when_alone),
        cmocka_unit_test(names_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
