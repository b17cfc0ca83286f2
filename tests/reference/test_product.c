/* Products in extended precision against CHOLMOD's, and the bounds that catch a wrong one. */
#include "tests/reference/matrices.h"

#include "reference/product.h"
#include "reference/reference.h"

enum { BLOCK_ROWS = 30, BLOCK_COLS = 20, PER_ROW = 6, BLOCKS = BLOCK_ROWS * PER_ROW };

static void multiply_with_cholmod(const pl_sparse *a, bool transposed, const double *x, double *y)
{
    const pl_product_ops *ops = transposed ? pl_reference_solver.spmv_t : pl_reference_solver.spmv;
    pl_sparse_pattern pattern = {PL_F64,         a->block_rows, a->block_cols, a->block_height,
                                 a->block_width, a->blocks,     a->row_start,  a->column};
    pl_context context = {0};
    void *self = NULL;
    assert_int_equal(ops->create(&context, &pattern, &self), PL_OK);
    assert_int_equal(ops->set_values(self, a->values), PL_OK);
    assert_int_equal(ops->multiply(self, x, y, PL_ACCUMULATE), PL_OK);
    ops->destroy(self);
}

static void block_products_agree_with_cholmod(void **state)
{
    (void)state;
    int32_t row_start[BLOCK_ROWS + 1];
    int32_t column[BLOCKS];
    for (int i = 0; i <= BLOCK_ROWS; i++)
        row_start[i] = i * PER_ROW;
    for (int k = 0; k < BLOCKS; k++)
        column[k] = (int32_t)pl_random_below(1, k, BLOCK_COLS);
    pl_dense values = random_matrix(BLOCKS, 6, 2);
    pl_sparse a = {BLOCK_ROWS, BLOCK_COLS, 2, 3, BLOCKS, row_start, column, values.values};

    for (int transposed = 0; transposed < 2; transposed++) {
        pl_dense x = random_matrix(60, 1, 3);
        pl_dense y = random_matrix(60, 1, 4);
        pl_sum *sums = pl_exact_product(&a, transposed, x.values, y.values);
        multiply_with_cholmod(&a, transposed, x.values, y.values);
        assert_true(pl_product_error(sums, y.values, 60, PL_F64).value < 0.5);
        round_to_float(&y);
        assert_true(pl_product_error(sums, y.values, 60, PL_F64).value > 1);
        assert_true(pl_product_error(sums, y.values, 60, PL_F32).value < 0.5);
        y.values[17] = NAN;
        pl_measure measure = pl_product_error(sums, y.values, 60, PL_F32);
        assert_true(isnan(measure.value) && measure.row == 17);
        free(sums);
        free(x.values);
        free(y.values);
    }
    free(values.values);
}

static void known_products_are_exact(void **state)
{
    (void)state;
    pl_sparse a = {
        2, 4, 1, 1, 4, (int32_t[]){0, 2, 4}, (int32_t[]){0, 1, 1, 2}, (double[]){1, 2, 3, 4}};
    pl_sum *sums = pl_exact_product(&a, false, (double[]){1, 2, 3, 4}, NULL);
    assert_true(pl_integer_product_error(sums, (double[]){5, 18}, 2, PL_F32).value == 0);
    free(sums);
    sums = pl_exact_product(&a, true, (double[]){1, 2}, NULL);
    assert_true(pl_product_error(sums, (double[]){1, 8, 8, 0}, 4, PL_F64).value == 0);
    assert_true(pl_product_error(sums, (double[]){1, 8, 8, 1e-300}, 4, PL_F64).value > 1);
    free(sums);

    sums = pl_exact_product(&a, false, (double[]){INFINITY, 2, 3, 4}, NULL);
    assert_true(pl_product_error(sums, (double[]){INFINITY, 18}, 2, PL_F64).value == 0);
    assert_true(isnan(pl_product_error(sums, (double[]){4, 18}, 2, PL_F64).value));
    assert_true(isnan(pl_product_error(sums, (double[]){INFINITY, NAN}, 2, PL_F64).value));
    free(sums);
}

static void integers_show_a_term_dropped_from_a_long_row(void **state)
{
    (void)state;
    pl_sum sum = {.value = 100000, .magnitude = 100000, .terms = 100000};
    double y = 99999;
    assert_true(pl_product_error(&sum, &y, 1, PL_F32).value < 1);
    assert_true(pl_integer_product_error(&sum, &y, 1, PL_F32).value == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(block_products_agree_with_cholmod),
        cmocka_unit_test(known_products_are_exact),
        cmocka_unit_test(integers_show_a_term_dropped_from_a_long_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
