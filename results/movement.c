/* Estimates noise at three levels: between samples, between processes and between runs. */
#include "results/movement.h"

#include "common/json.h"
#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

/* Fewer cases than this cannot tell the noise between runs from real changes. */
enum { CASES_FOR_RUN_NOISE = 8 };

/* The median of fewer samples than this says little about their process. */
enum { SAMPLES_FOR_PROCESS = 3 };

/* For every so many processes, the slowest is left out: something may have disturbed it. That takes
 * about this factor off the variance of those that nothing disturbed. */
enum { PROCESSES_TO_SPARE_ONE = 6 };
static const double spared_variance = 1.4;

/* A few processes can agree by chance, so what is usual counts too, as much as this many more: a
 * scatter of a share of the samples' own, and no less than some least. */
static const double usual_freedom = 8, usual_share = 0.6, least_usual_scatter = 0.003;

/* Scatter past this comes from the host, whose state also drifts from one run to the next. */
static const double most_device_scatter = 0.006;

typedef struct timing {
    pl_uncertainty within;   /* of the median, from the samples alone */
    double usual_scatter;    /* as a variance; 0 if the record does not tell its processes apart */
    double fastest, slowest; /* of the medians of its processes */
    double squares, freedom; /* of their logarithms, about the mean */
} timing;

/* Returns how many there are. */
static int64_t find_medians(const pl_result *result, const json_t *counts, double *medians)
{
    int64_t processes = 0, first = 0;
    for (size_t i = 0; i < json_array_size(counts); i++) {
        int64_t count = json_integer_value(json_array_get(counts, i));
        if (count < 0 || count > result->sample_count - first)
            break;
        if (count >= SAMPLES_FOR_PROCESS)
            medians[processes++] = pl_median(result->samples + first, count);
        first += count;
    }
    return processes;
}

static pl_uncertainty within_run(const pl_result *result)
{
    double count = result->repetitions, deviation = result->deviation;
    if (count >= SAMPLES_FOR_PROCESS && isfinite(deviation))
        return (pl_uncertainty){M_PI_2 * deviation * deviation / count, count - 1};
    return pl_median_uncertainty(result->samples, result->sample_count);
}

static timing timing_of(const pl_result *result)
{
    const json_t *counts = json_object_get(result->row, "processes");
    double *medians = PL_NEW(double, (int64_t)json_array_size(counts));
    int64_t processes = find_medians(result, counts, medians);
    timing found = {within_run(result), .fastest = result->time, .slowest = result->time};
    double of_a_sample = sqrt(found.within.variance * (double)result->sample_count / M_PI_2);
    if (counts)
        found.usual_scatter = pow(fmax(usual_share * of_a_sample, least_usual_scatter), 2);
    if (processes > 1) {
        pl_sort(medians, processes);
        int64_t spares = processes / PROCESSES_TO_SPARE_ONE;
        int64_t kept = processes - spares;
        found.fastest = fmin(found.fastest, medians[spares]);
        found.slowest = fmax(found.slowest, medians[kept - 1]);
        found.freedom = (double)(kept - 1);
        found.squares =
            pl_log_variance(medians, kept) * found.freedom * (spares ? spared_variance : 1);
    }
    free(medians);
    return found;
}

/* The processes of a run share its moment, so any number of them is worth only two. */
static double weight_of(timing run)
{
    return run.freedom > 0 ? 0.5 : 1;
}

/* Of the ratio. A noisy case is believed, and a quiet one only in part. */
static pl_uncertainty between_processes(timing before, timing after)
{
    double squares = before.squares + after.squares, freedom = before.freedom + after.freedom;
    double usual = (before.usual_scatter + after.usual_scatter) / 2;
    double seen = squares / fmax(freedom, 1);
    double scatter = fmax(seen, (squares + usual_freedom * usual) / (freedom + usual_freedom));
    double of_host = fmax(seen - most_device_scatter * most_device_scatter, 0);
    return (pl_uncertainty){(weight_of(before) + weight_of(after)) * scatter + 2 * of_host,
                            freedom + usual_freedom};
}

pl_movement pl_movement_between(const pl_result *old, const pl_result *new)
{
    timing before = timing_of(old), after = timing_of(new);
    pl_uncertainty within = pl_uncertainty_sum(before.within, after.within);
    pl_uncertainty between = between_processes(before, after);
    return (pl_movement){
        .ratio = log(new->time) - log(old->time),
        .gap = log(fmax(after.fastest / before.slowest, before.fastest / after.slowest)),
        .own = between.variance > within.variance ? between : within};
}

/* The result with one phase's samples in place of its own; it has no time if they are not known. */
static pl_result phase_of(const pl_result *result, bool values)
{
    const json_t *listed = json_object_get(result->row, "values_samples");
    pl_result phase = *result;
    phase.samples = PL_NEW(double, result->sample_count);
    bool known = (int64_t)json_array_size(listed) == result->sample_count;
    for (int64_t i = 0; known && i < result->sample_count; i++) {
        double first = json_number_value(json_array_get(listed, (size_t)i));
        phase.samples[i] = values ? first : result->samples[i] - first;
        known = phase.samples[i] > 0;
    }
    phase.time = known ? pl_median(phase.samples, phase.sample_count) : NAN;
    return phase;
}

pl_movement pl_movement_of_main_phase(const pl_result *old, const pl_result *new, const char **name)
{
    bool values = pl_json_get_number(json_object_get(old->row, "phases"), "values") > old->time / 2;
    pl_result before = phase_of(old, values), after = phase_of(new, values);
    pl_movement moved = {0};
    *name = "";
    if (pl_result_timed(&before) && pl_result_timed(&after)) {
        moved = pl_movement_between(&before, &after);
        *name = values ? "values" : "solve";
    }
    free(before.samples);
    free(after.samples);
    return moved;
}

/* The spread of the ratios about their median, each in units of its uncertainty. */
static double standard_spread(const pl_movement *movements, int64_t count, double added_variance)
{
    double *scores = PL_NEW(double, count);
    for (int64_t i = 0; i < count; i++)
        scores[i] = movements[i].ratio;
    double middle = pl_median(scores, count);
    for (int64_t i = 0; i < count; i++)
        scores[i] = (scores[i] - middle) / sqrt(movements[i].own.variance + added_variance);
    double spread = pl_spread(scores, count);
    free(scores);
    return spread;
}

/* After Paule and Mandel (1982): the least variance that, added to each case's own, explains the
 * spread of them all. Noisy cases thus explain themselves, and hide no change in a quiet one. */
pl_uncertainty pl_noise_between_runs(const pl_movement *movements, int64_t count)
{
    enum { BISECTIONS = 12 };
    pl_uncertainty noise = {.freedom = fmax((double)count, 1)};
    double low = 1e-10, high = 1;
    for (int step = 0; count >= CASES_FOR_RUN_NOISE && step < BISECTIONS; step++) {
        noise.variance = sqrt(low * high);
        if (standard_spread(movements, count, noise.variance) > 1)
            low = noise.variance;
        else
            high = noise.variance;
    }
    return noise;
}
