/* The nonzero entries of a dense matrix, in the form that SuiteSparse takes. */
#include "reference/compress.h"

#include "common/memory.h"
#include "reference/extended.h"

#include <stdlib.h>

static int64_t count_nonzeros(const pl_dense *a, bool lower, int64_t most)
{
    int64_t count = 0;
    for (int64_t j = 0; j < a->cols && count <= most; j++)
        for (int64_t i = lower ? j : 0; i < a->rows; i++)
            count += pl_column(a, j)[i] != 0;
    return count;
}

bool pl_compress(const pl_dense *a, bool lower, int64_t most, pl_columns *columns)
{
    int64_t count = count_nonzeros(a, lower, most);
    if (count > most)
        return false;

    columns->start = PL_NEW(int64_t, a->cols + 1);
    columns->row = PL_NEW(int64_t, count);
    columns->values = PL_NEW(double, count);
    int64_t next = 0;
    for (int64_t j = 0; j < a->cols; j++) {
        const double *column = pl_column(a, j);
        for (int64_t i = lower ? j : 0; i < a->rows; i++) {
            if (column[i] != 0) {
                columns->row[next] = i;
                columns->values[next++] = column[i];
            }
        }
        columns->start[j + 1] = next;
    }
    return true;
}

double *pl_columns_diagonal(const pl_columns *columns, int64_t column)
{
    int64_t k = columns->start[column];
    while (columns->row[k] != column)
        k++;
    return &columns->values[k];
}

void pl_columns_free(pl_columns *columns)
{
    free(columns->start);
    free(columns->row);
    free(columns->values);
    *columns = (pl_columns){0};
}
