/* Sparse matrices with entries in random places: power-law rows, blocks, and odd patterns. */
#include "problems/generate.h"
#include "problems/generators/rows.h"
#include "problems/random.h"

enum { GAP = 3 }; /* with shape=gaps, about one row and one column in this many are used */

typedef struct scatter {
    int64_t rows, cols;
    double mean_length;
    bool gaps, long_row, long_column, unsorted, duplicates;
    uint64_t length_key, column_key;
} scatter;

static scatter scatter_of(const pl_spec *spec, uint64_t seed, double mean_length)
{
    int64_t cols = pl_spec_integer(spec, "n", 1000);
    return (scatter){
        .rows = pl_spec_integer(spec, "m", cols),
        .cols = cols,
        .mean_length = pl_spec_number(spec, "length", mean_length),
        .gaps = pl_spec_is(spec, "shape", "gaps"),
        .long_row = pl_spec_is(spec, "shape", "long-row"),
        .long_column = pl_spec_is(spec, "shape", "long-column"),
        .unsorted = pl_spec_is(spec, "order", "unsorted"),
        .duplicates = pl_spec_is(spec, "order", "duplicates"),
        .length_key = pl_random_key(seed, "row lengths"),
        .column_key = pl_random_key(seed, "columns"),
    };
}

/* `count` distinct columns below `cols`, rising. Each step draws the least of the uniform numbers
 * that are left, which sorts them for free. */
static void draw_columns(uint64_t key, int64_t count, int64_t cols, int32_t *columns)
{
    int64_t slack = cols - count;
    double above = 1;
    for (int64_t i = 0; i < count; i++) {
        above *= pow(pl_random_uniform(key, i), 1 / (double)(count - i));
        int64_t skipped = (int64_t)((1 - above) * (double)(slack + 1));
        columns[i] = (int32_t)(i + (skipped < slack ? skipped : slack));
    }
}

static void shuffle(uint64_t key, int64_t count, int32_t *columns)
{
    for (int64_t i = 1; i < count; i++) {
        int64_t other = pl_random_below(key, i, i + 1);
        int32_t kept = columns[i];
        columns[i] = columns[other];
        columns[other] = kept;
    }
}

/* Rounds up or down at random, so that the mean is kept. */
static int64_t whole_length(const scatter *shape, int64_t row, double length, int64_t most)
{
    return (int64_t)fmin(length + pl_random_uniform(shape->length_key, 2 * row + 1), (double)most);
}

/* Lengths follow Pareto's law with index 3/2: the mean is finite, and the variance is not. */
static int64_t powerlaw_row(const void *data, int64_t row, int32_t *columns)
{
    const scatter *shape = data;
    double share = 1 - pl_random_uniform(shape->length_key, 2 * row);
    double length = shape->mean_length / 3 / cbrt(share * share);
    int64_t count = whole_length(shape, row, length, shape->cols);
    if (columns)
        draw_columns(pl_random_bits(shape->column_key, row), count, shape->cols, columns);
    return count;
}

/* With gaps, the first and the last row are among the empty ones. */
static int64_t sparse_row_length(const scatter *shape, int64_t row, int64_t most)
{
    bool at_end = row == 0 || row == shape->rows - 1;
    if (shape->gaps && (at_end || pl_random_below(shape->length_key, -1 - row, GAP) != 0))
        return 0;
    if (shape->long_row && row == shape->rows / 2)
        return most;
    double length = shape->mean_length * (0.5 + pl_random_uniform(shape->length_key, 2 * row));
    return whole_length(shape, row, shape->long_column ? fmax(length, 1) : length, most);
}

static int64_t sparse_row(const void *data, int64_t row, int32_t *columns)
{
    const scatter *shape = data;
    int64_t usable = shape->gaps ? shape->cols / GAP : shape->cols;
    int64_t distinct = sparse_row_length(shape, row, usable);
    int64_t count = distinct + (shape->duplicates ? (distinct + 1) / 2 : 0);
    if (!columns || count == 0)
        return count;

    uint64_t key = pl_random_bits(shape->column_key, row);
    draw_columns(key, distinct, usable, columns);
    for (int64_t i = 0; shape->gaps && i < distinct; i++)
        columns[i] = GAP * columns[i] + 1;
    if (shape->long_column)
        columns[0] = 0;
    for (int64_t i = distinct; i < count; i++)
        columns[i] = columns[pl_random_below(key, i, distinct)];
    if (shape->unsorted || shape->duplicates)
        shuffle(pl_random_key(key, "order"), count, columns);
    return count;
}

static pl_sparse size_of(const pl_spec *spec, const scatter *shape)
{
    return (pl_sparse){.block_rows = shape->rows,
                       .block_cols = shape->cols,
                       .block_height = (int32_t)pl_spec_integer(spec, "height", 1),
                       .block_width = (int32_t)pl_spec_integer(spec, "width", 1)};
}

static bool generate_powerlaw(const pl_spec *spec, pl_precision precision, uint64_t seed,
                              pl_problem *problem, pl_error *error)
{
    (void)precision;
    scatter shape = scatter_of(spec, seed, 15);
    return pl_build_rows(size_of(spec, &shape), powerlaw_row, &shape, spec, seed, problem, error);
}

static bool generate_sparse(const pl_spec *spec, pl_precision precision, uint64_t seed,
                            pl_problem *problem, pl_error *error)
{
    (void)precision;
    scatter shape = scatter_of(spec, seed, 8);
    return pl_build_rows(size_of(spec, &shape), sparse_row, &shape, spec, seed, problem, error);
}

const pl_family pl_powerlaw_family = {
    .name = "powerlaw",
    .help = "random columns, in rows whose lengths follow a power law",
    .kind = PL_SPARSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            {"m", NULL, 0, INT32_MAX, true, "rows (n)"},
            {"n", NULL, 0, INT32_MAX, true, "columns (1000)"},
            {"length", NULL, 0, INT32_MAX, false, "mean entries in a row (15)"},
            PL_VALUES_PARAMETER,
            {0},
        },
    .generate = generate_powerlaw,
};

const pl_family pl_sparse_family = {
    .name = "sparse",
    .help = "equal blocks in random places",
    .kind = PL_SPARSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            {"m", NULL, 0, INT32_MAX, true, "rows of blocks (n)"},
            {"n", NULL, 0, INT32_MAX, true, "columns of blocks (1000)"},
            {"length", NULL, 0, INT32_MAX, false, "mean blocks in a row (8)"},
            {"height", NULL, 1, 1024, true, "rows in a block (1)"},
            {"width", NULL, 1, 1024, true, "columns in a block (1)"},
            {"shape", "even|gaps|long-row|long-column",
             .help = "empty rows and columns, or one that is full"},
            {"order", "sorted|unsorted|duplicates", .help = "of the indices in a row"},
            PL_VALUES_PARAMETER,
            {0},
        },
    .generate = generate_sparse,
};
