/* Robust statistics of timing samples. */
#include "results/statistics.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double pl_median(const double *values, int64_t count)
{
    if (count <= 0)
        return NAN;
    double *sorted = pl_duplicate(values, count, sizeof *values);
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
    double median = sorted[(count - 1) / 2] / 2 + sorted[count / 2] / 2;
    free(sorted);
    return median;
}
