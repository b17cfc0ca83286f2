/* Sparse products in extended precision, and how far a solver's may lie from them. */
#include "reference/product.h"

#include "common/memory.h"

#include <omp.h>
#include <stdlib.h>

static void add_term(pl_sum *sum, double a, double x)
{
    sum->value += (pl_extended)a * x;
    sum->magnitude += fabs(a * x);
    sum->terms++;
}

static void add_rows(const pl_sparse *a, const double *x, int64_t block_row, pl_sum *sums)
{
    int64_t height = a->block_height;
    int64_t width = a->block_width;
    for (int64_t i = 0; i < height; i++) {
        pl_sum sum = sums[block_row * height + i];
        for (int64_t k = a->row_start[block_row]; k < a->row_start[block_row + 1]; k++)
            for (int64_t j = 0; j < width; j++)
                add_term(&sum, a->values[(k * height + i) * width + j],
                         x[a->column[k] * width + j]);
        sums[block_row * height + i] = sum;
    }
}

/* Each thread reads all the indices, but adds only to its own block columns. */
typedef struct column_range {
    int64_t first, end;
} column_range;

/* Where a thread's share of the blocks starts, judged by a sample: a few columns may hold most. */
static int64_t first_column_of(const pl_sparse *a, int thread)
{
    enum { SAMPLES = 1024 };
    int64_t low = 0, high = a->block_cols, wanted = SAMPLES * thread / omp_get_num_threads();
    if (thread == 0 || wanted == SAMPLES || a->blocks == 0)
        return thread == 0 ? low : high;
    while (low < high) {
        int64_t middle = (low + high) / 2, before = 0;
        for (int64_t k = 0; k < SAMPLES; k++)
            before += a->column[(a->blocks / SAMPLES * k + k) % a->blocks] < middle;
        low = before < wanted ? middle + 1 : low;
        high = before < wanted ? high : middle;
    }
    return low;
}

static column_range own_columns(const pl_sparse *a)
{
    int thread = omp_get_thread_num();
    return (column_range){first_column_of(a, thread), first_column_of(a, thread + 1)};
}

static void add_columns(const pl_sparse *a, const double *x, column_range own, pl_sum *sums)
{
    int64_t height = a->block_height;
    int64_t width = a->block_width;
    for (int64_t row = 0; row < a->block_rows; row++) {
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
            if (a->column[k] < own.first || a->column[k] >= own.end)
                continue;
            for (int64_t j = 0; j < width; j++)
                for (int64_t i = 0; i < height; i++)
                    add_term(&sums[a->column[k] * width + j],
                             a->values[(k * height + i) * width + j], x[row * height + i]);
        }
    }
}

pl_sum *pl_exact_product(const pl_sparse *a, bool transposed, const double *x, const double *y)
{
    int64_t count = transposed ? pl_sparse_cols(a) : pl_sparse_rows(a);
    pl_sum *sums = PL_NEW(pl_sum, count);
#pragma omp parallel if (pl_sparse_entries(a) + count > PL_PARALLEL_WORK)
    {
#pragma omp for
        for (int64_t i = 0; i < count; i++)
            sums[i] = y ? (pl_sum){y[i], fabs(y[i]), 0} : (pl_sum){0};
        if (transposed) {
            add_columns(a, x, own_columns(a), sums);
        } else {
#pragma omp for schedule(dynamic, 1024)
            for (int64_t row = 0; row < a->block_rows; row++)
                add_rows(a, x, row, sums);
        }
    }
    return sums;
}

static void add_inner_sums(const pl_sparse *a, const pl_sum *inner, double smallest,
                           column_range own, pl_sum *sums, int64_t *longest_row)
{
    for (int64_t row = 0; row < a->block_rows; row++)
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
            if (a->column[k] < own.first || a->column[k] >= own.end)
                continue;
            const double *value = a->values + k * a->block_height * a->block_width;
            for (int64_t i = 0; i < a->block_height; i++)
                for (int64_t j = 0; j < a->block_width; j++, value++) {
                    const pl_sum *from = &inner[row * a->block_height + i];
                    int64_t column = (int64_t)a->column[k] * a->block_width + j;
                    sums[column].value += *value * from->value;
                    sums[column].magnitude +=
                        fabs(*value) * (from->magnitude + (double)from->terms * smallest);
                    sums[column].terms++;
                    if (from->terms > longest_row[column])
                        longest_row[column] = from->terms;
                }
        }
}

pl_sum *pl_exact_normal_product(const pl_sparse *a, const double *x, const double *y,
                                pl_precision precision)
{
    int64_t count = pl_sparse_cols(a);
    pl_sum *inner = pl_exact_product(a, false, x, NULL);
    pl_sum *sums = PL_NEW(pl_sum, count);
    int64_t *longest_row = PL_NEW(int64_t, count);
#pragma omp parallel if (pl_sparse_entries(a) + count > PL_PARALLEL_WORK)
    {
#pragma omp for
        for (int64_t i = 0; i < count; i++)
            sums[i] = y ? (pl_sum){y[i], fabs(y[i]), 0} : (pl_sum){0};
        add_inner_sums(a, inner, precision == PL_F64 ? DBL_MIN : FLT_MIN, own_columns(a), sums,
                       longest_row);
#pragma omp barrier
#pragma omp for
        for (int64_t i = 0; i < count; i++)
            sums[i].terms += longest_row[i];
    }
    free(longest_row);
    free(inner);
    return sums;
}

static double rounding_error(const pl_sum *sum, double y, pl_precision precision)
{
    if (!isfinite(sum->value))
        return y == sum->value || (isnan(y) && isnan(sum->value)) ? 0 : NAN;
    /* Some order of summation overflows, and that is no fault. */
    if (!isfinite(y) && sum->magnitude > (precision == PL_F64 ? DBL_MAX : FLT_MAX))
        return 0;
    pl_extended terms = (pl_extended)sum->terms;
    pl_extended underflow = terms * (precision == PL_F64 ? DBL_MIN : FLT_MIN);
    pl_extended bound = (terms + 2) * pl_roundoff(precision) * (sum->magnitude + underflow);
    return pl_ratio(fabsl(y - sum->value), bound);
}

static double integer_error(const pl_sum *sum, double y, pl_precision precision)
{
    /* No partial sum exceeds the sum of the terms of one sign. */
    pl_extended largest_partial = (sum->magnitude + fabsl(sum->value)) / 2;
    return largest_partial * pl_roundoff(precision) <= 1 ? (double)fabsl(y - sum->value) : 0;
}

typedef double entry_error(const pl_sum *sum, double y, pl_precision precision);

static pl_measure worst_entry(entry_error *error, const pl_sum *sums, const double *y,
                              int64_t count, pl_precision precision)
{
    enum { PARTS = 64 };
    pl_measure parts[PARTS] = {{0}};
#pragma omp parallel for if (count > PL_PARALLEL_WORK)
    for (int part = 0; part < PARTS; part++) {
        pl_measure worst = {0};
        for (int64_t i = count * part / PARTS; i < count * (part + 1) / PARTS; i++)
            worst = pl_worse(worst, (pl_measure){error(&sums[i], y[i], precision), i, 0});
        parts[part] = worst;
    }
    for (int part = 1; part < PARTS; part++)
        parts[0] = pl_worse(parts[0], parts[part]);
    return parts[0];
}

pl_measure pl_product_error(const pl_sum *sums, const double *y, int64_t count,
                            pl_precision precision)
{
    return worst_entry(rounding_error, sums, y, count, precision);
}

pl_measure pl_integer_product_error(const pl_sum *sums, const double *y, int64_t count,
                                    pl_precision precision)
{
    return worst_entry(integer_error, sums, y, count, precision);
}
