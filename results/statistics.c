/* Robust statistics of timing samples. */
#include "results/statistics.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

enum { BISECTIONS = 48 };

/* Qn is about as precise as a standard deviation from this share of the values. */
static const double spread_efficiency = 0.7;

/* One or two times say nothing of their noise, so it is taken to be this. */
static const pl_uncertainty unknown_noise = {.variance = 0.02 * 0.02, .freedom = 30};

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void pl_sort(double *values, int64_t count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
}

static double *sorted_copy(const double *values, int64_t count)
{
    double *sorted = pl_duplicate(values, count, sizeof *values);
    pl_sort(sorted, count);
    return sorted;
}

double pl_median(const double *values, int64_t count)
{
    if (count <= 0)
        return NAN;
    double *sorted = sorted_copy(values, count);
    double median = sorted[(count - 1) / 2] / 2 + sorted[count / 2] / 2;
    free(sorted);
    return median;
}

static int64_t pairs_within(const double *sorted, int64_t count, double distance)
{
    int64_t pairs = 0;
    for (int64_t last = 0, first = 0; last < count; last++) {
        while (sorted[last] - sorted[first] > distance)
            first++;
        pairs += last - first;
    }
    return pairs;
}

/* Makes Qn unbiased for normal samples; from Croux and Rousseeuw (1992). */
static double spread_scale(int64_t count)
{
    static const double few[] = {0.399, 0.994, 0.512, 0.844, 0.611, 0.857, 0.669, 0.872};
    double n = (double)count;
    double correction = count < 10 ? few[count - 2] : n / (n + (count % 2 ? 1.4 : 3.8));
    return 2.2191 * correction;
}

double pl_spread(const double *values, int64_t count)
{
    if (count < 2)
        return NAN;
    double *sorted = sorted_copy(values, count);
    int64_t majority = count / 2 + 1, wanted = majority * (majority - 1) / 2;
    double low = 0, high = sorted[majority - 1] - sorted[0];
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (low + high) / 2;
        if (pairs_within(sorted, count, middle) >= wanted)
            high = middle;
        else
            low = middle;
    }
    free(sorted);
    return spread_scale(count) * low;
}

pl_uncertainty pl_median_uncertainty(const double *times, int64_t count)
{
    if (count < 3)
        return unknown_noise;
    double *logarithms = PL_NEW(double, count);
    for (int64_t i = 0; i < count; i++)
        logarithms[i] = log(times[i]);
    double spread = pl_spread(logarithms, count);
    free(logarithms);
    return (pl_uncertainty){.variance = M_PI / 2 * spread * spread / (double)count,
                            .freedom = spread_efficiency * (double)(count - 1)};
}

double pl_log_variance(const double *times, int64_t count)
{
    double mean = 0, squares = 0;
    for (int64_t i = 0; i < count; i++)
        mean += log(times[i]) / (double)count;
    for (int64_t i = 0; i < count; i++)
        squares += pow(log(times[i]) - mean, 2);
    return count < 2 ? 0 : squares / (double)(count - 1);
}

pl_uncertainty pl_uncertainty_sum(pl_uncertainty a, pl_uncertainty b)
{
    double variance = a.variance + b.variance;
    double doubt = a.variance * a.variance / a.freedom + b.variance * b.variance / b.freedom;
    double freedom = doubt > 0 ? variance * variance / doubt : a.freedom + b.freedom;
    return (pl_uncertainty){variance, freedom};
}

static double normal_quantile(double tail)
{
    double low = 0, high = 40;
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (low + high) / 2;
        if (erfc(middle / M_SQRT2) / 2 > tail)
            low = middle;
        else
            high = middle;
    }
    return high;
}

double pl_margin(pl_uncertainty uncertainty, double tail)
{
    /* Wallace's (1959) map from a normal quantile to Student's. It errs on the wide side. */
    double freedom = uncertainty.freedom;
    double z = normal_quantile(tail) * (8 * freedom + 3) / (8 * freedom + 1);
    return sqrt(uncertainty.variance * freedom * expm1(z * z / freedom));
}

double pl_tail(pl_uncertainty uncertainty, double margin)
{
    double freedom = uncertainty.freedom;
    double z = sqrt(freedom * log1p(margin * margin / (uncertainty.variance * freedom)));
    return erfc(z * (8 * freedom + 1) / (8 * freedom + 3) / M_SQRT2) / 2;
}
