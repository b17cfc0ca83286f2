/* Sparse matrices with regular structure: bands, stencils and bundle-adjustment Jacobians. */
#include "common/memory.h"
#include "problems/generate.h"
#include "problems/generators/rows.h"

static pl_sparse scalar_size(int64_t rows, int64_t cols)
{
    return (pl_sparse){.block_rows = rows, .block_cols = cols, .block_height = 1, .block_width = 1};
}

/* The indices from centre - below to centre + above that lie in [0, size), as [first, end). */
typedef struct interval {
    int64_t first, end;
} interval;

static interval around(int64_t centre, int64_t below, int64_t above, int64_t size)
{
    int64_t end = centre + above < size ? centre + above + 1 : size;
    int64_t first = centre > below ? centre - below : 0;
    return (interval){first < end ? first : end, end};
}

/* Returns the place after the last one written. */
static int32_t *write_run(int32_t *columns, int64_t first, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        columns[i] = (int32_t)(first + i);
    return columns + count;
}

typedef struct band {
    int64_t cols, below, above;
} band;

static int64_t band_row(const void *data, int64_t row, int32_t *columns)
{
    const band *shape = data;
    interval run = around(row, shape->below, shape->above, shape->cols);
    if (columns)
        write_run(columns, run.first, run.end - run.first);
    return run.end - run.first;
}

static bool generate_banded(const pl_spec *spec, pl_precision precision, uint64_t seed,
                            pl_problem *problem, pl_error *error)
{
    (void)precision;
    band shape = {pl_spec_integer(spec, "n", 1000), pl_spec_integer(spec, "below", 0),
                  pl_spec_integer(spec, "above", 1)};
    pl_sparse size = scalar_size(pl_spec_integer(spec, "m", shape.cols), shape.cols);
    return pl_build_rows(size, band_row, &shape, spec, seed, problem, error);
}

static int64_t stencil_row(const void *data, int64_t row, int32_t *columns)
{
    int64_t side = *(const int64_t *)data;
    interval x = around(row % side, 1, 1, side);
    interval y = around(row / side % side, 1, 1, side);
    interval z = around(row / side / side, 1, 1, side);
    for (int64_t k = z.first; columns && k < z.end; k++)
        for (int64_t j = y.first; j < y.end; j++)
            columns = write_run(columns, (k * side + j) * side + x.first, x.end - x.first);
    return (x.end - x.first) * (y.end - y.first) * (z.end - z.first);
}

static bool generate_stencil(const pl_spec *spec, pl_precision precision, uint64_t seed,
                             pl_problem *problem, pl_error *error)
{
    (void)precision;
    int64_t side = pl_spec_integer(spec, "n", 10);
    pl_sparse size = scalar_size(side * side * side, side * side * side);
    return pl_build_rows(size, stencil_row, &side, spec, seed, problem, error);
}

/* Two rows for each observation. The cameras' columns come before the points'. */
static int64_t jacobian_row(const void *data, int64_t row, int32_t *columns)
{
    const pl_scene *scene = data;
    if (columns) {
        int64_t camera = scene->camera_index[row / PL_PIXEL_SIZE];
        int64_t point = scene->point_index[row / PL_PIXEL_SIZE];
        columns = write_run(columns, camera * PL_CAMERA_SIZE, PL_CAMERA_SIZE);
        write_run(columns, scene->camera_count * PL_CAMERA_SIZE + point * PL_POINT_SIZE,
                  PL_POINT_SIZE);
    }
    return PL_CAMERA_SIZE + PL_POINT_SIZE;
}

static bool generate_jacobian(const pl_spec *spec, pl_precision precision, uint64_t seed,
                              pl_problem *problem, pl_error *error)
{
    pl_spec scene_spec = {.source = pl_format("%s", pl_spec_text(spec, "scene", "plaza"))};
    bool ok = pl_spec_set(&scene_spec, "cameras", pl_spec_text(spec, "cameras", "20"), error) &&
              pl_spec_set(&scene_spec, "points", pl_spec_text(spec, "points", "1000"), error);
    pl_problem *source = ok ? pl_problem_generate(&scene_spec, precision, seed, error) : NULL;
    pl_spec_free(&scene_spec);
    if (!source)
        return false;
    const pl_scene *scene = &source->scene;
    pl_sparse size =
        scalar_size(scene->observation_count * PL_PIXEL_SIZE,
                    scene->camera_count * PL_CAMERA_SIZE + scene->point_count * PL_POINT_SIZE);
    ok = pl_build_rows(size, jacobian_row, scene, spec, seed, problem, error);
    pl_problem_destroy(source);
    return ok;
}

const pl_family pl_banded_family = {
    .name = "banded",
    .help = "a full band; upper bidiagonal by default",
    .kind = PL_SPARSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            {"m", NULL, 0, INT32_MAX, true, "rows (n)"},
            {"n", NULL, 0, INT32_MAX, true, "columns (1000)"},
            {"below", NULL, 0, INT32_MAX, true, "diagonals below the main one (0)"},
            {"above", NULL, 0, INT32_MAX, true, "diagonals above it (1)"},
            PL_VALUES_PARAMETER,
            {0},
        },
    .generate = generate_banded,
};

const pl_family pl_stencil_family = {
    .name = "stencil",
    .help = "the 27-point stencil on a cubic grid",
    .kind = PL_SPARSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            {"n", NULL, 1, 430, true, "grid points along each side (10)"},
            PL_VALUES_PARAMETER,
            {0},
        },
    .generate = generate_stencil,
};

const pl_family pl_jacobian_family = {
    .name = "jacobian",
    .help = "the pattern of a generated scene's Jacobian, as CSR",
    .kind = PL_SPARSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            {"scene", "plaza|street", .help = "whose visibility"},
            {"cameras", NULL, 2, 1e6, true, "cameras (20)"},
            {"points", NULL, 1, 1e8, true, "points (1000)"},
            PL_VALUES_PARAMETER,
            {0},
        },
    .generate = generate_jacobian,
};
