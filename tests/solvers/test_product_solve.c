/* A block-sparse least-squares problem, solved by conjugate gradients through the two products. */
#include "tests/solvers/support.h"

#include <float.h>

enum {
    BLOCK_ROWS = 60,
    BLOCK_COLS = 10,
    HEIGHT = 2,
    WIDTH = 3,
    BLOCKS = 2 * BLOCK_ROWS,
    ROWS = BLOCK_ROWS * HEIGHT,
    COLS = BLOCK_COLS * WIDTH,
};

typedef struct linear_system {
    int32_t row_start[BLOCK_ROWS + 1], column[BLOCKS];
    double values[BLOCKS][HEIGHT][WIDTH];
    double solution[COLS], b[ROWS];
} linear_system;

static void fill_system(linear_system *system)
{
    uint64_t seed = 1;
    for (int j = 0; j < COLS; j++)
        system->solution[j] = random_real(&seed);
    for (int block = 0; block < BLOCKS; block++) {
        int row = block / 2;
        int column = block % 2 == 0 ? row % BLOCK_COLS : random_below(&seed, BLOCK_COLS);
        system->row_start[row + 1] = block + 1;
        system->column[block] = column;
        for (int i = 0; i < HEIGHT; i++)
            for (int j = 0; j < WIDTH; j++) {
                double value = system->values[block][i][j] = random_real(&seed);
                system->b[row * HEIGHT + i] += value * system->solution[column * WIDTH + j];
            }
    }
}

/* Sets y to the product, and returns its squared length. */
static double multiply(pl_plan *plan, const double *x, double *y, int size)
{
    assert_ok(pl_multiply(plan, x, y, PL_OVERWRITE));
    assert_ok(pl_wait(plan, NULL));
    double square = 0;
    for (int i = 0; i < size; i++)
        square += y[i] * y[i];
    return square;
}

static void minimize(pl_plan *plain, pl_plan *transposed, const double *b, double *x)
{
    double residual[ROWS], image[ROWS], gradient[COLS], direction[COLS] = {0};
    memcpy(residual, b, sizeof residual);
    double previous = INFINITY;
    for (int iteration = 0; iteration < 2 * COLS; iteration++) {
        double square = multiply(transposed, residual, gradient, COLS);
        for (int j = 0; j < COLS; j++)
            direction[j] = gradient[j] + square / previous * direction[j];
        double step = square / multiply(plain, direction, image, ROWS);
        for (int j = 0; j < COLS; j++)
            x[j] += step * direction[j];
        for (int i = 0; i < ROWS; i++)
            residual[i] -= step * image[i];
        previous = square;
    }
}

static void solve_with(pl_context *context, const linear_system *system)
{
    pl_sparse_pattern pattern = {PL_F64, BLOCK_ROWS, BLOCK_COLS,        HEIGHT,
                                 WIDTH,  BLOCKS,     system->row_start, system->column};
    pl_plan *plain = NULL;
    pl_plan *transposed = NULL;
    assert_ok(pl_spmv_create(context, &pattern, &plain));
    assert_ok(pl_spmv_t_create(context, &pattern, &transposed));
    assert_ok(pl_set_values(plain, system->values));
    assert_ok(pl_set_values(transposed, system->values));
    double x[COLS] = {0};
    double fitted[ROWS];
    minimize(plain, transposed, system->b, x);
    multiply(plain, x, fitted, ROWS);
    assert_at_most(relative_error(PL_F64, fitted, system->b, ROWS), 1e3 * DBL_EPSILON);
    assert_at_most(relative_error(PL_F64, x, system->solution, COLS), 1e3 * DBL_EPSILON);
    pl_plan_destroy(plain);
    pl_plan_destroy(transposed);
}

static void every_solver_finds_the_known_solution(void **state)
{
    (void)state;
    static linear_system system;
    fill_system(&system);
    for (const pl_solver *const *solver = pl_solvers(); *solver; solver++) {
        pl_context *context = NULL;
        pl_status opened = pl_context_create(*solver, NULL, &context);
        if (opened != PL_OK && (*solver)->memory == PL_DEVICE_MEMORY)
            print_message("skipped %s: %s\n", (*solver)->name, pl_message(context));
        else if ((*solver)->spmv && (*solver)->spmv_t)
            solve_with(context, &system);
        pl_context_destroy(context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_solver_finds_the_known_solution)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
