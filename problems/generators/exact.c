/* Small cases whose answers are known exactly. */
#include "common/memory.h"
#include "problems/generate.h"

enum { MAX_SIZE = 4 };

/* A solve or a product: `given` is b or x, and `answer` is x or the product. */
typedef struct exact_case {
    const char *name;
    int64_t rows, cols;
    double matrix[MAX_SIZE][MAX_SIZE];
    double given[MAX_SIZE], answer[MAX_SIZE];
    int64_t bad_pivot;
    bool transposed;
} exact_case;

static const exact_case solves[] = {
    {.name = "square",
     .rows = 4,
     .cols = 4,
     .matrix = {{4, 12, -16, 0}, {12, 37, -43, 0}, {-16, -43, 98, 0}, {0, 0, 0, 1}},
     .given = {1, 1, 1, 1},
     .answer = {113.75 / 3, -31.0 / 3, 5.0 / 3, 1}},
    {.name = "tall",
     .rows = 4,
     .cols = 2,
     .matrix = {{4, 12}, {12, 37}, {-16, -43}, {0, 0}},
     .given = {1, 1, 1, 1},
     .answer = {-295.0 / 258, 52.0 / 129}},
    {.name = "singular",
     .rows = 3,
     .cols = 3,
     .matrix = {{1, 0, 0}, {0, 1, 0}, {0, 0, 0}},
     .given = {1, 1, 1},
     .bad_pivot = 3},
    {.name = "indefinite",
     .rows = 3,
     .cols = 3,
     .matrix = {{1, 0, 0}, {0, 1, 0}, {0, 0, -1}},
     .given = {1, 1, 1},
     .bad_pivot = 3},
    {.name = "positive-diagonal", /* an LDL' factorisation accepts it */
     .rows = 2,
     .cols = 2,
     .matrix = {{1, 3}, {3, 2}},
     .given = {1, 1},
     .bad_pivot = 2},
};

static const exact_case products[] = {
    {.name = "plain",
     .rows = 2,
     .cols = 4,
     .matrix = {{1, 2, 0, 0}, {0, 3, 4, 0}},
     .given = {1, 2, 3, 4},
     .answer = {5, 18}},
    {.name = "transposed",
     .rows = 2,
     .cols = 4,
     .matrix = {{1, 2, 0, 0}, {0, 3, 4, 0}},
     .given = {1, 2},
     .answer = {1, 8, 8, 0},
     .transposed = true},
    {.name = "ones",
     .rows = 2,
     .cols = 4,
     .matrix = {{1, 1, 0, 0}, {0, 1, 1, 0}},
     .given = {1, 2, 3, 4},
     .answer = {3, 5}},
};

/* The first is the default. */
static const exact_case *chosen_case(const pl_spec *spec, const exact_case *cases, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        if (pl_spec_is(spec, "case", cases[i].name))
            return &cases[i];
    return cases;
}

static pl_dense vector_of(const double *values, int64_t size)
{
    return (pl_dense){size, 1, pl_duplicate(values, size, sizeof *values)};
}

static pl_dense matrix_of(const exact_case *exact)
{
    pl_dense a = {exact->rows, exact->cols, PL_NEW(double, exact->rows * exact->cols)};
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            a.values[i + j * a.rows] = exact->matrix[i][j];
    return a;
}

static bool generate_solve(const pl_spec *spec, pl_precision precision, uint64_t seed,
                           pl_problem *problem, pl_error *error)
{
    (void)precision, (void)seed, (void)error;
    const exact_case *exact = chosen_case(spec, solves, PL_COUNT(solves));
    problem->dense = matrix_of(exact);
    problem->rhs = vector_of(exact->given, exact->rows);
    if (exact->bad_pivot != 0) {
        problem->truth.status = PL_NOT_POSITIVE_DEFINITE;
        problem->truth.pivot = exact->bad_pivot;
    } else {
        problem->truth.solution = vector_of(exact->answer, exact->cols);
        problem->truth.tolerance = 1e-11;
    }
    return true;
}

static bool generate_product(const pl_spec *spec, pl_precision precision, uint64_t seed,
                             pl_problem *problem, pl_error *error)
{
    (void)precision, (void)seed, (void)error;
    const exact_case *exact = chosen_case(spec, products, PL_COUNT(products));
    problem->kind = PL_DENSE_MATRIX;
    problem->dense = matrix_of(exact);
    pl_problem_sparsify(problem);
    problem->rhs = vector_of(exact->given, exact->transposed ? exact->rows : exact->cols);
    problem->truth.solution =
        vector_of(exact->answer, exact->transposed ? exact->cols : exact->rows);
    problem->truth.integers = true;
    return true;
}

const pl_family pl_exact_family = {
    .name = "exact",
    .help = "small dense systems with known answers",
    .kind = PL_DENSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            {"case", "square|tall|singular|indefinite|positive-diagonal", .help = "which system"},
            {0},
        },
    .generate = generate_solve,
};

const pl_family pl_exact_product_family = {
    .name = "exact-product",
    .help = "small sparse products with known answers",
    .kind = PL_SPARSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            {"case", "plain|transposed|ones", .help = "which product"},
            {0},
        },
    .generate = generate_product,
};
