/* Estimates noise at three levels: between samples, between processes and between runs. */
#include "results/movement.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

/* Fewer cases than this cannot tell the noise between runs from real changes. */
enum { CASES_FOR_RUN_NOISE = 8 };

/* The median of fewer samples than this says little about their process. */
enum { SAMPLES_FOR_PROCESS = 3 };

typedef struct timing {
    pl_uncertainty uncertainty;
    double fastest, slowest; /* of the medians of its processes */
} timing;

static timing timing_of(const pl_result *result)
{
    timing found = {pl_median_uncertainty(result->samples, result->sample_count), result->time,
                    result->time};
    const json_t *counts = json_object_get(result->row, "processes");
    double *medians = PL_NEW(double, (int64_t)json_array_size(counts));
    int64_t processes = 0, first = 0;
    for (size_t i = 0; i < json_array_size(counts); i++) {
        int64_t count = json_integer_value(json_array_get(counts, i));
        if (count < 0 || count > result->sample_count - first)
            break;
        if (count >= SAMPLES_FOR_PROCESS)
            medians[processes++] = pl_median(result->samples + first, count);
        first += count;
    }
    for (int64_t i = 0; i < processes; i++) {
        found.fastest = fmin(found.fastest, medians[i]);
        found.slowest = fmax(found.slowest, medians[i]);
    }
    found.uncertainty.variance =
        fmax(found.uncertainty.variance, pl_variance_between(medians, processes));
    free(medians);
    return found;
}

pl_movement pl_movement_between(const pl_result *old, const pl_result *new)
{
    timing before = timing_of(old), after = timing_of(new);
    return (pl_movement){
        .ratio = log(new->time) - log(old->time),
        .sampling = pl_uncertainty_sum(before.uncertainty, after.uncertainty),
        .gap = log(fmax(after.fastest / before.slowest, before.fastest / after.slowest))};
}

pl_uncertainty pl_noise_between_runs(const pl_movement *movements, int64_t count)
{
    pl_uncertainty noise = {.freedom = fmax((double)count, 1)};
    if (count < CASES_FOR_RUN_NOISE)
        return noise;
    double *ratios = PL_NEW(double, count), *variances = PL_NEW(double, count);
    for (int64_t i = 0; i < count; i++) {
        ratios[i] = movements[i].ratio;
        variances[i] = movements[i].sampling.variance;
    }
    double scatter = pl_spread(ratios, count);
    noise.variance = fmax(scatter * scatter - pl_median(variances, count), 0);
    free(ratios);
    free(variances);
    return noise;
}
