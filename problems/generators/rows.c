/* Counts, places and fills the rows of a generated sparse matrix. */
#include "problems/generators/rows.h"

#include "common/memory.h"
#include "problems/random.h"

enum { PARALLEL_ITEMS = 1 << 15, ROWS_PER_TURN = 1024 };

static bool count_blocks(pl_row_rule *rule, const void *data, pl_sparse *a, pl_error *error)
{
    int64_t blocks = 0;
#pragma omp parallel for reduction(+ : blocks) if (a->block_rows > PARALLEL_ITEMS)
    for (int64_t row = 0; row < a->block_rows; row++) {
        int64_t length = rule(data, row, NULL);
        a->row_start[row + 1] = (int32_t)length;
        blocks += length;
    }
    if (blocks > INT32_MAX)
        return pl_raise(error, PL_EXIT_USAGE, "%.3g blocks are more than the limit of %d",
                        (double)blocks, INT32_MAX);
    for (int64_t row = 0; row < a->block_rows; row++)
        a->row_start[row + 1] += a->row_start[row];
    a->blocks = blocks;
    return true;
}

/* Never zero, so that a dropped entry always shows. */
static double small_integer(uint64_t key, int64_t index)
{
    static const double integers[] = {-3, -2, -1, 1, 2, 3};
    return integers[pl_random_below(key, index, PL_COUNT(integers))];
}

static void fill_values(bool integers, uint64_t key, pl_sparse *a)
{
    int64_t entries = pl_sparse_entries(a);
    a->values = PL_NEW(double, entries);
#pragma omp parallel for if (entries > PARALLEL_ITEMS)
    for (int64_t i = 0; i < entries; i++)
        a->values[i] = integers ? small_integer(key, i) : pl_random_signed(key, i);
}

/* A stored zero is no gap: it passes on a NaN, as a stored NaN spoils a product with zero. */
static void add_special_values(const pl_spec *spec, uint64_t key, pl_sparse *a)
{
    int64_t entries = pl_sparse_entries(a);
    if (pl_spec_is(spec, "values", "nan") && entries > 0)
        a->values[entries / 2] = NAN;
    if (pl_spec_is(spec, "values", "zeros"))
        for (int64_t i = 0; i < entries; i++)
            if (i == 0 || pl_random_below(key, i, 2) == 0)
                a->values[i] = 0;
}

bool pl_build_rows(pl_sparse size, pl_row_rule *rule, const void *data, const pl_spec *spec,
                   uint64_t seed, pl_problem *problem, pl_error *error)
{
    pl_sparse *a = &problem->sparse;
    *a = size;
    a->row_start = PL_NEW(int32_t, a->block_rows + 1);
    if (!count_blocks(rule, data, a, error))
        return false;
    a->column = PL_NEW(int32_t, a->blocks);
#pragma omp parallel for schedule(dynamic, ROWS_PER_TURN) if (a->blocks > PARALLEL_ITEMS)
    for (int64_t row = 0; row < a->block_rows; row++)
        rule(data, row, a->column + a->row_start[row]);

    problem->truth.integers = pl_spec_is(spec, "values", "integers");
    fill_values(problem->truth.integers, pl_random_key(seed, "sparse values"), a);
    add_special_values(spec, pl_random_key(seed, "zeros"), a);
    return true;
}
