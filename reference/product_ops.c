/* The reference solver's products, through CHOLMOD. The rows of A are the columns that it sees. */
#include "reference/reference.h"

#include "common/memory.h"
#include "reference/compress.h"
#include "reference/convert.h"
#include "reference/product.h"
#include "reference/suitesparse.h"

#include <stdlib.h>

typedef struct product {
    cholmod_common common;
    pl_sparse_pattern pattern;
    pl_product_kind kind;
    pl_columns entries; /* the blocks, taken apart */
    pl_dense x, y;      /* with room for widened copies in f32 */
    double *between;    /* A x, on the way to A' A x */
} product;

/* Writes out the scalar rows of one block row: their values or, if there are none, indices. */
static void expand_block_row(product *self, int64_t block_row, const void *values)
{
    const pl_sparse_pattern *pattern = &self->pattern;
    int64_t height = pattern->block_height;
    int64_t width = pattern->block_width;
    int64_t next = pattern->row_start[block_row] * height * width;
    for (int64_t i = 0; i < height; i++) {
        for (int64_t k = pattern->row_start[block_row]; k < pattern->row_start[block_row + 1];
             k++) {
            for (int64_t j = 0; j < width; j++, next++) {
                int64_t from = (k * height + i) * width + j;
                if (!values)
                    self->entries.row[next] = pattern->column[k] * width + j;
                else if (pattern->precision == PL_F64)
                    self->entries.values[next] = ((const double *)values)[from];
                else
                    self->entries.values[next] = ((const float *)values)[from];
            }
        }
        self->entries.start[block_row * height + i + 1] = next;
    }
}

static pl_status expand(void *self, const void *values)
{
    int64_t block_rows = ((product *)self)->pattern.block_rows;
#pragma omp parallel for if (block_rows > 1 << 14)
    for (int64_t block_row = 0; block_row < block_rows; block_row++)
        expand_block_row(self, block_row, values);
    return PL_OK;
}

static pl_dense vector(int64_t size, pl_precision precision)
{
    return (pl_dense){size, 1, precision == PL_F64 ? NULL : PL_NEW(double, size)};
}

static pl_status create(const pl_sparse_pattern *pattern, pl_product_kind kind, void **result)
{
    int64_t rows = pattern->block_rows * pattern->block_height;
    int64_t cols = pattern->block_cols * pattern->block_width;
    int64_t entries = pattern->blocks * pattern->block_height * pattern->block_width;
    product *self = PL_NEW(product, 1);
    pl_cholmod_start(&self->common);
    self->pattern = *pattern;
    self->kind = kind;
    self->entries.start = PL_NEW(int64_t, rows + 1);
    self->entries.row = PL_NEW(int64_t, entries);
    self->entries.values = PL_NEW(double, entries);
    self->x = vector(kind == PL_TRANSPOSED_PRODUCT ? rows : cols, pattern->precision);
    self->y = vector(kind == PL_PLAIN_PRODUCT ? rows : cols, pattern->precision);
    self->between = PL_NEW(double, kind == PL_NORMAL_PRODUCT ? rows : 0);
    *result = self;
    return expand(self, NULL);
}

static pl_status create_plain(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    (void)context;
    return create(pattern, PL_PLAIN_PRODUCT, self);
}

static pl_status create_transposed(pl_context *context, const pl_sparse_pattern *pattern,
                                   void **self)
{
    (void)context;
    return create(pattern, PL_TRANSPOSED_PRODUCT, self);
}

static pl_status create_normal(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    (void)context;
    return create(pattern, PL_NORMAL_PRODUCT, self);
}

static pl_status multiply_once(product *self, bool transposed, const double *x, double *y,
                               pl_update update)
{
    static const double nothing = 0; /* CHOLMOD refuses NULL even for an empty vector */
    const pl_columns *entries = &self->entries;
    int64_t rows = self->pattern.block_rows * self->pattern.block_height;
    int64_t cols = self->pattern.block_cols * self->pattern.block_width;
    cholmod_sparse a =
        pl_cholmod_columns(cols, rows, entries->start, entries->row, entries->values);
    a.sorted = 0;
    cholmod_dense in = pl_cholmod_dense(transposed ? rows : cols, 1, x ? x : &nothing);
    cholmod_dense out = pl_cholmod_dense(transposed ? cols : rows, 1, y);
    double alpha[2] = {1, 0};
    double beta[2] = {update == PL_ACCUMULATE, 0};
    bool done = cholmod_l_sdmult(&a, !transposed, alpha, beta, &in, &out, &self->common);
    return done ? PL_OK : PL_OUT_OF_MEMORY;
}

static pl_status multiply_doubles(product *self, const double *x, double *y, pl_update update)
{
    if (self->kind != PL_NORMAL_PRODUCT)
        return multiply_once(self, self->kind == PL_TRANSPOSED_PRODUCT, x, y, update);
    pl_status status = multiply_once(self, false, x, self->between, PL_OVERWRITE);
    return status == PL_OK ? multiply_once(self, true, self->between, y, update) : status;
}

static pl_status multiply(void *object, const void *x, void *y, pl_update update)
{
    product *self = object;
    if (self->y.rows == 0)
        return PL_OK;
    if (self->pattern.precision == PL_F64)
        return multiply_doubles(self, x, y, update);

    pl_widen(PL_F32, x, 0, &self->x);
    if (update == PL_ACCUMULATE)
        pl_widen(PL_F32, y, 0, &self->y);
    pl_status status = multiply_doubles(self, self->x.values, self->y.values, update);
    pl_narrow(PL_F32, &self->y, y, 0);
    return status;
}

static pl_status wait_for(void *self, pl_outcome *outcome)
{
    (void)self;
    (void)outcome;
    return PL_OK;
}

static void destroy(void *object)
{
    product *self = object;
    cholmod_l_finish(&self->common);
    pl_columns_free(&self->entries);
    free(self->x.values);
    free(self->y.values);
    free(self->between);
    free(self);
}

const pl_product_ops pl_reference_spmv = {create_plain, expand, multiply, wait_for, destroy};
const pl_product_ops pl_reference_spmv_t = {create_transposed, expand, multiply, wait_for, destroy};
const pl_product_ops pl_reference_normal = {create_normal, expand, multiply, wait_for, destroy};
