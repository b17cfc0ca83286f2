/* Turns triplets into compressed rows: a counting sort by row, then a sort of each row. */
#include "problems/triplets.h"

#include <stdlib.h>

typedef struct row_entry {
    int32_t column, arrival;
    double value;
} row_entry;

static void group_by_row(const pl_triplets *triplets, pl_sparse *a)
{
    for (int64_t k = 0; k < triplets->count; k++)
        a->row_start[triplets->items[k].row]++;
    for (int64_t i = 0; i < a->block_rows; i++)
        a->row_start[i + 1] += a->row_start[i];

    /* Filling from the back keeps the order, and turns each row's end into its start. */
    for (int64_t k = triplets->count - 1; k >= 0; k--) {
        pl_triplet entry = triplets->items[k];
        int32_t place = --a->row_start[entry.row];
        a->column[place] = entry.column;
        a->values[place] = entry.value;
    }
}

static int compare_entries(const void *left, const void *right)
{
    const row_entry *a = left, *b = right;
    return a->column != b->column ? a->column - b->column : a->arrival - b->arrival;
}

static bool is_sorted(const int32_t *column, int32_t length)
{
    for (int32_t k = 1; k < length; k++)
        if (column[k - 1] > column[k])
            return false;
    return true;
}

static void sort_row(int32_t *column, double *values, int32_t length)
{
    if (is_sorted(column, length))
        return;
    row_entry *entries = PL_NEW(row_entry, length);
    for (int32_t k = 0; k < length; k++)
        entries[k] = (row_entry){column[k], k, values[k]};
    qsort(entries, (size_t)length, sizeof *entries, compare_entries);
    for (int32_t k = 0; k < length; k++) {
        column[k] = entries[k].column;
        values[k] = entries[k].value;
    }
    free(entries);
}

static void sort_and_sum_rows(pl_sparse *a)
{
    int32_t kept = 0;
    for (int64_t i = 0; i < a->block_rows; i++) {
        int32_t start = a->row_start[i], end = a->row_start[i + 1];
        sort_row(a->column + start, a->values + start, end - start);
        a->row_start[i] = kept;
        for (int32_t k = start; k < end; k++) {
            if (k > start && a->column[k] == a->column[kept - 1]) {
                a->values[kept - 1] += a->values[k];
            } else {
                a->column[kept] = a->column[k];
                a->values[kept++] = a->values[k];
            }
        }
    }
    a->row_start[a->block_rows] = kept;
    a->blocks = kept;
}

pl_sparse pl_triplets_compress(const pl_triplets *triplets, int64_t rows, int64_t cols)
{
    pl_sparse a = {
        .block_rows = rows,
        .block_cols = cols,
        .block_height = 1,
        .block_width = 1,
        .row_start = PL_NEW(int32_t, rows + 1),
        .column = PL_NEW(int32_t, triplets->count),
        .values = PL_NEW(double, triplets->count),
    };
    group_by_row(triplets, &a);
    sort_and_sum_rows(&a);
    return a;
}
