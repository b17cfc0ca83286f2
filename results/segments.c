/* Binary segmentation with two tests: ranks for small, lasting shifts and for drift, and medians
 * of neighbouring nights for large steps, which matter even when they are recent or brief. */
#include "results/segments.h"

#include "common/memory.h"
#include "results/ramps.h"
#include "results/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    SHORTEST = 3,   /* one or two slow nights are outliers */
    NEIGHBOURS = 7, /* the nights on each side of a large step, of which one may disagree */
};

static const double large_step = 4;   /* in units of noise */
static const double start_margin = 8; /* in units of misfit: a start this much worse is ruled out */

/* The best place for a step, which is the first value after it. */
typedef struct evidence {
    int64_t place;
    double chance;
} evidence;

/* Differences between neighbours are hardly moved by steps or drift. */
static pl_stretch whole_series(const double *values, int64_t count)
{
    double *differences = PL_NEW(double, count);
    for (int64_t i = 1; i < count; i++)
        differences[i - 1] = values[i] - values[i - 1];
    double noise = fmax(pl_spread(differences, count - 1) / M_SQRT2, 1e-6);
    free(differences);
    return (pl_stretch){values, 0, count, noise, (double)count / 2};
}

static pl_stretch part(pl_stretch whole, int64_t first, int64_t end)
{
    whole.first = first > whole.first ? first : whole.first;
    whole.end = end < whole.end ? end : whole.end;
    return whole;
}

static double level(pl_stretch nights)
{
    return pl_median(nights.values + nights.first, nights.end - nights.first);
}

/* That the largest of the scores of all places passes z; James, James and Siegmund (1987). */
static double chance_of_largest(double z, int64_t count)
{
    double sum = 0;
    for (int64_t k = SHORTEST; k <= count - SHORTEST; k++) {
        double rate = (double)count / (double)(k * (count - k));
        sum += rate * exp(-0.583 * z * sqrt(rate));
    }
    return z < 2 ? 1 : fmin(1, z * exp(-z * z / 2) / sqrt(2 * M_PI) * sum);
}

/* Mann and Whitney's score at every place. */
static evidence lasting_shift(pl_stretch nights)
{
    int64_t count = nights.end - nights.first;
    const double *values = nights.values + nights.first;
    evidence best = {nights.first, 1};
    double rank_sum = 0, largest = 0;
    for (int64_t k = 1; k <= count - SHORTEST; k++) {
        int64_t balance = 0; /* twice the rank's distance from the middle rank */
        for (int64_t i = 0; i < count; i++)
            balance += (values[k - 1] > values[i]) - (values[k - 1] < values[i]);
        rank_sum += (double)balance / 2;
        double z = fabs(rank_sum) / sqrt((double)(k * (count - k) * (count + 1)) / 12);
        if (k >= SHORTEST && z > largest) {
            largest = z;
            best.place = nights.first + k;
        }
    }
    best.chance = chance_of_largest(largest, count);
    return best;
}

/* Whether the nights are nearer to `own` than to `other`; a full set may have one exception. */
static bool agree(pl_stretch nights, double own, double other)
{
    int64_t exceptions = 0;
    for (int64_t i = nights.first; i < nights.end; i++)
        exceptions += fabs(nights.values[i] - own) >= fabs(nights.values[i] - other);
    return exceptions <= (nights.end - nights.first) / NEIGHBOURS;
}

static double chance_of_large_step(pl_stretch nights, int64_t place)
{
    if (fabs(nights.values[place] - nights.values[place - 1]) < large_step * nights.noise / 2)
        return 1;
    pl_stretch before = part(nights, place - NEIGHBOURS, place);
    pl_stretch after = part(nights, place, place + NEIGHBOURS);
    double was = level(before), is = level(after), step = fabs(is - was) / nights.noise;
    if (step < large_step || !agree(before, was, is) || !agree(after, is, was))
        return 1;
    double weight = 1 / (double)(place - before.first) + 1 / (double)(after.end - place);
    double tail = pl_tail((pl_uncertainty){M_PI / 2 * weight, nights.noise_freedom}, step);
    return 2 * tail * (double)(nights.end - nights.first - 2 * SHORTEST + 1);
}

static evidence strongest_large_step(pl_stretch nights)
{
    evidence best = {nights.first, 1};
    for (int64_t place = nights.first + SHORTEST; place <= nights.end - SHORTEST; place++) {
        double chance = chance_of_large_step(nights, place);
        if (chance < best.chance)
            best = (evidence){place, chance};
    }
    return best;
}

double pl_chance_of_change(const double *values, int64_t count)
{
    pl_stretch nights = whole_series(values, count);
    return fmin(lasting_shift(nights).chance, strongest_large_step(nights).chance);
}

typedef struct step_fit {
    int64_t place, earliest, latest;
    double misfit;
} step_fit;

/* Takes the two levels from the split at `guess`, and finds where the step between them is. */
static step_fit fit_step(pl_stretch nights, int64_t guess)
{
    double was = level(part(nights, 0, guess)), is = level(part(nights, guess, nights.end));
    double *misfits = PL_NEW(double, nights.end + 1);
    for (int64_t i = nights.first; i < nights.end; i++)
        misfits[nights.first] += pl_misfit(nights, i, is);
    for (int64_t i = nights.first; i < nights.end; i++)
        misfits[i + 1] = misfits[i] + pl_misfit(nights, i, was) - pl_misfit(nights, i, is);

    int64_t best = guess;
    for (int64_t place = nights.first + SHORTEST; place <= nights.end - SHORTEST; place++)
        best = misfits[place] < misfits[best] ? place : best;
    step_fit fit = {best, best, best, misfits[best]};
    for (int64_t place = nights.first + 1; place < nights.end; place++) {
        if (misfits[place] > fit.misfit + start_margin)
            continue;
        fit.earliest = place < fit.earliest ? place : fit.earliest;
        fit.latest = place > fit.latest ? place : fit.latest;
    }
    free(misfits);
    return fit;
}

/* Tukey's line through the medians of the outer thirds. */
static void fit_line(pl_stretch nights, pl_segment *line)
{
    int64_t count = nights.end - nights.first, third = (count + 2) / 3;
    double early = level(part(nights, 0, nights.first + third));
    double late = level(part(nights, nights.end - third, nights.end));
    double slope = (late - early) / (double)(count - third);
    line->start_level = early - slope * (double)(third - 1) / 2;
    line->end_level = line->start_level + slope * (double)(count - 1);
}

/* `segment` knows its extent and its start. Writes it, or its parts, and returns the next free
 * place in `out`. */
static pl_segment *split(pl_stretch series, pl_segment segment, double alarm, pl_segment *out)
{
    pl_stretch nights = part(series, segment.first, segment.end);
    evidence large = strongest_large_step(nights);
    pl_segment line = segment;
    step_fit step;
    if (large.chance <= alarm) {
        step =
            fit_step(part(nights, large.place - NEIGHBOURS, large.place + NEIGHBOURS), large.place);
    } else {
        evidence lasting = lasting_shift(nights);
        if (lasting.chance > alarm) {
            segment.start_level = segment.end_level = level(nights);
            *out = segment;
            return out + 1;
        }
        step = fit_step(nights, lasting.place);
        fit_line(nights, &line);
    }
    pl_segment later = {step.place, segment.end, .earliest = step.earliest, .latest = step.latest};
    segment.end = step.place;
    pl_segment *end = split(series, later, alarm, split(series, segment, alarm, out));
    if (large.chance <= alarm ||
        pl_cost_of(series, &line, &line + 1) >= pl_cost_of(series, out, end))
        return end;
    *out = line;
    return out + 1;
}

int64_t pl_find_segments(const double *values, const bool *known, int64_t count, double alarm,
                         pl_segment *segments)
{
    pl_stretch series = whole_series(values, count);
    pl_segment *next = segments;
    for (int64_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && !known[end])
            end++;
        pl_segment whole = {first, end, .earliest = first, .latest = first};
        next = pl_join_staircases(series, next, split(series, whole, alarm, next));
    }
    return next - segments;
}
