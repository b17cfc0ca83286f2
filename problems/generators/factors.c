/* Block Jacobians with random values: factors on the links of a graph, and sightings of points. */
#include "common/memory.h"
#include "problems/generate.h"
#include "problems/generators/links.h"
#include "problems/random.h"

#include <stdlib.h>
#include <string.h>

enum { MIXED_SIZES = 9, FIXED_SPACING = 5, INACTIVE_SPACING = 3, MOST_VARIABLES = 12 };

typedef struct builder {
    const pl_spec *spec;
    uint64_t key;
    int64_t draws;
    pl_jacobian_pattern *pattern;
    int32_t *factor_start, *variable;
    int64_t factor_capacity, block_capacity;
} builder;

static double draw(builder *build)
{
    return pl_random_signed(build->key, build->draws++);
}

static int32_t draw_below(builder *build, int64_t bound)
{
    return (int32_t)pl_random_below(build->key, build->draws++, bound);
}

static int32_t draw_size(builder *build, const char *key, int64_t fallback)
{
    return pl_spec_is(build->spec, key, "mixed")
               ? 1 + draw_below(build, MIXED_SIZES)
               : (int32_t)pl_spec_integer(build->spec, key, fallback);
}

static void add_factor(builder *build, const int32_t *variables, int count)
{
    pl_jacobian_pattern *pattern = build->pattern;
    PL_RESERVE(build->variable, build->block_capacity, pattern->blocks + count + 1);
    PL_RESERVE(build->factor_start, build->factor_capacity, pattern->factors + 2);
    for (int i = 0; i < count; i++)
        build->variable[pattern->blocks++] = variables[i];
    if (count > 0 && pl_spec_is(build->spec, "odd", "repeats") && pattern->factors % 2 == 0)
        build->variable[pattern->blocks++] = variables[draw_below(build, count)];
    build->factor_start[++pattern->factors] = (int32_t)pattern->blocks;
}

/* Every factor also gets the extra variables that the spec asks for. */
static void add_pair(builder *build, int32_t first, int32_t second, int64_t nodes)
{
    int32_t variables[MOST_VARIABLES] = {first, second};
    int count = (int)pl_spec_integer(build->spec, "arity", 2);
    for (int i = 2; i < count; i++)
        variables[i] = pl_spec_is(build->spec, "odd", "shared") ? 0 : draw_below(build, nodes);
    add_factor(build, variables, count);
}

static void add_factors(builder *build, const pl_links *links, int64_t points)
{
    int64_t views = pl_spec_integer(build->spec, "views", 3);
    for (int64_t link = 0; link < links->count; link++)
        add_pair(build, links->ends[link][0], links->ends[link][1], links->nodes);
    for (int64_t view = 0; links->nodes > 0 && view < points * views; view++)
        add_pair(build, (int32_t)(links->nodes + draw_below(build, points)),
                 draw_below(build, links->nodes), links->nodes);
    for (int32_t v = 0; pl_spec_is(build->spec, "odd", "priors") && v < links->nodes + points; v++)
        add_factor(build, &v, 1);
    if (pl_spec_is(build->spec, "odd", "empty-factor"))
        add_factor(build, NULL, 0);
}

/* Any flag but zero fixes, even one that is negative or has no bit in its low half. */
static int32_t *choose_fixed(const pl_spec *spec, int64_t variables)
{
    if (!pl_spec_text(spec, "fixed", NULL))
        return NULL;
    static const int32_t flags[] = {1, -1, 1 << 16};
    int32_t *fixed = PL_NEW(int32_t, variables);
    for (int64_t v = 0; v < variables; v++)
        if (pl_spec_is(spec, "fixed", "all") || v == 0 ||
            (pl_spec_is(spec, "fixed", "some") && v % FIXED_SPACING == 0))
            fixed[v] = flags[v % PL_COUNT(flags)];
    return fixed;
}

static void make_pattern(builder *build, const pl_links *links, int64_t points)
{
    pl_jacobian_pattern *pattern = build->pattern;
    PL_RESERVE(build->factor_start, build->factor_capacity, 1);
    build->factor_start[0] = 0;
    add_factors(build, links, points);
    pattern->variables = links->nodes + points;
    int32_t *variable_size = PL_NEW(int32_t, pattern->variables);
    int32_t *factor_size = PL_NEW(int32_t, pattern->factors);
    for (int64_t v = 0; v < pattern->variables; v++)
        variable_size[v] = draw_size(build, v < links->nodes ? "size" : "point-size", 3);
    for (int64_t f = 0; f < pattern->factors; f++)
        factor_size[f] = draw_size(build, "rows", 3);
    pattern->variable_size = variable_size;
    pattern->factor_size = factor_size;
    pattern->factor_start = build->factor_start;
    pattern->variable = build->variable;
    pattern->fixed = choose_fixed(build->spec, pattern->variables);
}

/* Diagonally dominant. A singular one ignores the last residual. */
static void fill_information(builder *build, int64_t rows, double *omega)
{
    int64_t used = rows - pl_spec_is(build->spec, "information", "singular");
    for (int64_t i = 0; i < used; i++) {
        omega[i * rows + i] = 2 + draw(build);
        for (int64_t j = 0; j < i; j++)
            omega[i * rows + j] = omega[j * rows + i] = draw(build) / (double)rows;
    }
}

static double column_scale(const builder *build, pl_precision precision, int64_t variable, int j)
{
    int extreme = precision == PL_F64 ? 400 : 40;
    if (pl_spec_is(build->spec, "scale", "graded"))
        return ldexp(1, (int)pl_random_below(~build->key, variable * PL_MAX_VARIABLE_SIZE + j, 25) -
                            12);
    if (pl_spec_text(build->spec, "scale", NULL))
        return ldexp(1, pl_spec_is(build->spec, "scale", "huge") ? extreme : -extreme);
    return 1;
}

/* What a solver must not read is NaN. */
static double *fill_factor_blocks(builder *build, int64_t factor, bool active, double *entry)
{
    const pl_jacobian_pattern *pattern = build->pattern;
    for (int64_t b = pattern->factor_start[factor]; b < pattern->factor_start[factor + 1]; b++) {
        int32_t variable = pattern->variable[b];
        int width = pattern->variable_size[variable];
        bool is_read = active && !pl_jacobian_is_fixed(pattern, variable);
        for (int k = 0; k < pattern->factor_size[factor] * width; k++)
            *entry++ =
                is_read ? draw(build) * column_scale(build, pattern->precision, variable, k % width)
                        : NAN;
    }
    return entry;
}

static void fill_values(builder *build, pl_jacobian *jacobian)
{
    double *entry = jacobian->blocks, *residual = jacobian->residuals;
    double *omega = jacobian->information;
    for (int64_t f = 0; f < jacobian->pattern.factors; f++) {
        int64_t rows = jacobian->pattern.factor_size[f];
        bool active = !pl_spec_is(build->spec, "weights", "inactive") || f % INACTIVE_SPACING != 1;
        if (jacobian->weights)
            jacobian->weights[f] = active ? exp(2 * draw(build)) : 0;
        entry = fill_factor_blocks(build, f, active, entry);
        for (int64_t i = 0; i < rows; i++)
            *residual++ = active ? draw(build) * !pl_spec_is(build->spec, "odd", "solved") : NAN;
        if (omega) {
            fill_information(build, rows, omega);
            omega[0] = active ? omega[0] : NAN;
            omega += rows * rows;
        }
    }
}

static void add_flaw(const pl_spec *spec, pl_jacobian *jacobian)
{
    const pl_jacobian_pattern *pattern = &jacobian->pattern;
    double bad = pl_spec_is(spec, "flaw", "inf") ? INFINITY : NAN;
    const char *place = pl_spec_text(spec, "in", "blocks");
    if (!pl_spec_text(spec, "flaw", NULL) || pattern->entries == 0)
        return;
    if (strcmp(place, "blocks") == 0)
        jacobian->blocks[pattern->entries - 1] = bad;
    if (strcmp(place, "residuals") == 0)
        jacobian->residuals[pattern->rows - 1] = bad;
    if (strcmp(place, "information") == 0 && jacobian->information)
        jacobian->information[pattern->information_entries - 1] = bad;
    if (strcmp(place, "weights") == 0 && jacobian->weights)
        jacobian->weights[pattern->factors - 1] = bad;
}

static bool generate(const pl_spec *spec, pl_precision precision, uint64_t seed,
                     pl_problem *problem, pl_error *error)
{
    pl_jacobian *jacobian = &problem->jacobian;
    builder build = {spec, pl_random_key(seed, "factors"), .pattern = &jacobian->pattern};
    pl_links links = pl_make_links(spec, seed);
    int64_t points = pl_spec_integer(spec, "points", 0);
    int64_t pairs = links.count + points * pl_spec_integer(spec, "views", 3);
    bool fits =
        (pairs + links.nodes + points) * (pl_spec_integer(spec, "arity", 2) + 1) < INT32_MAX;
    if (fits) {
        jacobian->pattern.precision = precision;
        jacobian->kept = links.nodes;
        make_pattern(&build, &links, points);
        pl_jacobian_allocate(jacobian, pl_spec_text(spec, "information", NULL),
                             pl_spec_text(spec, "weights", NULL));
        fill_values(&build, jacobian);
        add_flaw(spec, jacobian);
    }
    free(links.ends);
    return fits || pl_raise(error, PL_EXIT_USAGE, "this Jacobian has too many blocks");
}

const pl_family pl_factors_family = {
    .name = "factors",
    .help = "a block Jacobian with random values, on linked nodes and on points that they see",
    .kind = PL_JACOBIAN,
    .parameters =
        (const pl_parameter[]){
            PL_LINKS_PARAMETERS,
            {"points", NULL, 0, 1e8, true, "variables that can be eliminated (0)"},
            {"views", NULL, 0, 1e5, true, "factors a point has on average (3)"},
            {"size", "mixed", 1, PL_MAX_VARIABLE_SIZE, true, "of a node (3)"},
            {"point-size", "mixed", 1, PL_MAX_VARIABLE_SIZE, true, "of a point (3)"},
            {"rows", "mixed", 1, PL_MAX_FACTOR_SIZE, true, "of a factor (3)"},
            {"arity", NULL, 1, MOST_VARIABLES, true, "variables in a factor (2)"},
            {"information", "full|singular", .help = "the factors' information matrices"},
            {"weights", "random|inactive", .help = "with inactive, a third are zero"},
            {"fixed", "first|some|all", .help = "which variables are fixed"},
            {"scale", "tiny|huge|graded", .help = "of the columns"},
            {"odd", "repeats|shared|priors|empty-factor|solved",
             .help = "a variable twice in a factor, or in all; factors on one or none; r = 0"},
            {"flaw", "nan|inf", .help = "a number that a solver must report"},
            {"in", "blocks|residuals|information|weights", .help = "where the flaw is (blocks)"},
            {0},
        },
    .generate = generate,
};
