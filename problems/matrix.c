/* What either kind of matrix problem can do: tell its shape and symmetry, and change its kind. */
#include "problems/problem.h"

#include "common/memory.h"
#include "problems/triplets.h"

#include <math.h>
#include <stdlib.h>

enum { PARALLEL_ENTRIES = 1 << 18, TILE = 32 };

static void free_sparse(pl_sparse *a)
{
    free(a->row_start);
    free(a->column);
    free(a->values);
    *a = (pl_sparse){0};
}

static pl_triplets scalar_entries(const pl_sparse *a)
{
    pl_triplets entries = {0};
    const double *value = a->values;
    int64_t height = a->block_height, width = a->block_width;
    PL_RESERVE(entries.items, entries.capacity, pl_sparse_entries(a));
    for (int64_t i = 0; i < a->block_rows; i++)
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++)
            for (int64_t r = 0; r < height; r++)
                for (int64_t c = 0; c < width; c++)
                    pl_triplets_add(&entries, i * height + r, a->column[k] * width + c, *value++);
    return entries;
}

void pl_problem_densify(pl_problem *problem)
{
    if (problem->kind != PL_SPARSE_MATRIX)
        return;
    int64_t rows = pl_problem_rows(problem), cols = pl_problem_cols(problem);
    double *values = pl_zeroed(rows * cols, sizeof *values);
    pl_triplets entries = scalar_entries(&problem->sparse);
    for (int64_t k = 0; k < entries.count; k++)
        values[entries.items[k].row + rows * entries.items[k].column] += entries.items[k].value;
    free(entries.items);
    free_sparse(&problem->sparse);
    problem->kind = PL_DENSE_MATRIX;
    problem->dense = (pl_dense){rows, cols, values};
}

void pl_problem_sparsify(pl_problem *problem)
{
    if (problem->kind != PL_DENSE_MATRIX)
        return;
    pl_dense a = problem->dense;
    pl_triplets entries = {0};
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            if (a.values[i + a.rows * j] != 0)
                pl_triplets_add(&entries, i, j, a.values[i + a.rows * j]);
    problem->kind = PL_SPARSE_MATRIX;
    problem->sparse = pl_triplets_compress(&entries, a.rows, a.cols);
    problem->dense = (pl_dense){0};
    free(entries.items);
    free(a.values);
}

int64_t pl_problem_rows(const pl_problem *problem)
{
    return problem->kind == PL_DENSE_MATRIX ? problem->dense.rows
                                            : pl_sparse_rows(&problem->sparse);
}

int64_t pl_problem_cols(const pl_problem *problem)
{
    return problem->kind == PL_DENSE_MATRIX ? problem->dense.cols
                                            : pl_sparse_cols(&problem->sparse);
}

/* A symmetric matrix stays so when a pair of its entries is NaN. */
static bool same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

/* Goes down a few columns at once, so that their mirror images share lines of the cache. */
static bool dense_is_symmetric(const pl_dense *a)
{
    int64_t n = a->cols;
    bool symmetric = true;
#pragma omp parallel for schedule(dynamic) reduction(& : symmetric) if (n * n > PARALLEL_ENTRIES)
    for (int64_t first = 0; first < n; first += TILE)
        for (int64_t i = first + 1; i < n && symmetric; i++)
            for (int64_t j = first; j < first + TILE && j < i; j++)
                symmetric &= same(a->values[i + n * j], a->values[j + n * i]);
    return symmetric;
}

static int compare_indices(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* An entry of CSR with sorted rows and no duplicates. */
static double entry_at(const pl_sparse *a, int32_t row, int32_t column)
{
    int32_t start = a->row_start[row];
    const int32_t *found = bsearch(&column, a->column + start, a->row_start[row + 1] - start,
                                   sizeof column, compare_indices);
    return found ? a->values[found - a->column] : 0;
}

static bool is_sorted_csr(const pl_sparse *a)
{
    bool sorted = a->block_height == 1 && a->block_width == 1;
    for (int64_t i = 0; sorted && i < a->block_rows; i++)
        for (int64_t k = (int64_t)a->row_start[i] + 1; k < a->row_start[i + 1]; k++)
            sorted &= a->column[k - 1] < a->column[k];
    return sorted;
}

static bool sorted_is_symmetric(const pl_sparse *a)
{
    bool symmetric = true;
    for (int32_t i = 0; symmetric && i < a->block_rows; i++)
        for (int32_t k = a->row_start[i]; symmetric && k < a->row_start[i + 1]; k++)
            symmetric = same(a->values[k], entry_at(a, a->column[k], i));
    return symmetric;
}

static bool sparse_is_symmetric(const pl_sparse *blocked)
{
    if (is_sorted_csr(blocked))
        return sorted_is_symmetric(blocked);
    pl_triplets entries = scalar_entries(blocked);
    pl_sparse a = pl_triplets_compress(&entries, pl_sparse_rows(blocked), pl_sparse_cols(blocked));
    free(entries.items);
    bool symmetric = sorted_is_symmetric(&a);
    free_sparse(&a);
    return symmetric;
}

bool pl_problem_is_symmetric(const pl_problem *problem)
{
    if (pl_problem_rows(problem) != pl_problem_cols(problem))
        return false;
    if (problem->kind == PL_DENSE_MATRIX)
        return dense_is_symmetric(&problem->dense);
    return problem->kind == PL_SPARSE_MATRIX && sparse_is_symmetric(&problem->sparse);
}
