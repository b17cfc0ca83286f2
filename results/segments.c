/* Binary segmentation with two tests: ranks for small, lasting shifts and for drift, and medians
 * of neighbouring nights for large steps, which matter even when they are recent or brief. */
#include "results/segments.h"

#include "common/memory.h"
#include "results/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST = 3,   /* one or two slow nights are outliers */
    NEIGHBOURS = 7, /* the nights on each side of a large step, of which one may disagree */
};

/* In units of noise. */
static const double outlier = 4, large_step = 4;

/* In units of misfit. A start this much worse is ruled out; and since enough segments fit anything,
 * each has a price, and one that drifts another. */
static const double start_margin = 8, segment_price = 10, drift_price = 12;

/* Part of a series. */
typedef struct stretch {
    const double *values;
    int64_t first, end;
    double noise, noise_freedom; /* of the whole series */
} stretch;

/* The best place for a step, which is the first value after it. */
typedef struct evidence {
    int64_t place;
    double chance;
} evidence;

/* Differences between neighbours are hardly moved by steps or drift. */
static stretch whole_series(const double *values, int64_t count)
{
    double *differences = PL_NEW(double, count);
    for (int64_t i = 1; i < count; i++)
        differences[i - 1] = values[i] - values[i - 1];
    double noise = fmax(pl_spread(differences, count - 1) / M_SQRT2, 1e-6);
    free(differences);
    return (stretch){values, 0, count, noise, (double)count / 2};
}

static stretch part(stretch whole, int64_t first, int64_t end)
{
    whole.first = first > whole.first ? first : whole.first;
    whole.end = end < whole.end ? end : whole.end;
    return whole;
}

static double level(stretch nights)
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
static evidence lasting_shift(stretch nights)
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
static bool agree(stretch nights, double own, double other)
{
    int64_t exceptions = 0;
    for (int64_t i = nights.first; i < nights.end; i++)
        exceptions += fabs(nights.values[i] - own) >= fabs(nights.values[i] - other);
    return exceptions <= (nights.end - nights.first) / NEIGHBOURS;
}

static double chance_of_large_step(stretch nights, int64_t place)
{
    if (fabs(nights.values[place] - nights.values[place - 1]) < large_step * nights.noise / 2)
        return 1;
    stretch before = part(nights, place - NEIGHBOURS, place);
    stretch after = part(nights, place, place + NEIGHBOURS);
    double was = level(before), is = level(after), step = fabs(is - was) / nights.noise;
    if (step < large_step || !agree(before, was, is) || !agree(after, is, was))
        return 1;
    double weight = 1 / (double)(place - before.first) + 1 / (double)(after.end - place);
    double tail = pl_tail((pl_uncertainty){M_PI / 2 * weight, nights.noise_freedom}, step);
    return 2 * tail * (double)(nights.end - nights.first - 2 * SHORTEST + 1);
}

static evidence strongest_large_step(stretch nights)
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
    stretch nights = whole_series(values, count);
    return fmin(lasting_shift(nights).chance, strongest_large_step(nights).chance);
}

/* Squared, in units of noise, and no more for an outlier than for a value at its edge. */
static double misfit(stretch nights, int64_t night, double expected)
{
    double distance = fmin(fabs(nights.values[night] - expected) / nights.noise, outlier);
    return distance * distance;
}

typedef struct step_fit {
    int64_t place, earliest, latest;
    double misfit;
} step_fit;

/* Takes the two levels from the split at `guess`, and finds where the step between them is. */
static step_fit fit_step(stretch nights, int64_t guess)
{
    double was = level(part(nights, 0, guess)), is = level(part(nights, guess, nights.end));
    double *misfits = PL_NEW(double, nights.end + 1);
    for (int64_t i = nights.first; i < nights.end; i++)
        misfits[nights.first] += misfit(nights, i, is);
    for (int64_t i = nights.first; i < nights.end; i++)
        misfits[i + 1] = misfits[i] + misfit(nights, i, was) - misfit(nights, i, is);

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
static void fit_line(stretch nights, pl_segment *line)
{
    int64_t count = nights.end - nights.first, third = (count + 2) / 3;
    double early = level(part(nights, 0, nights.first + third));
    double late = level(part(nights, nights.end - third, nights.end));
    double slope = (late - early) / (double)(count - third);
    line->start_level = early - slope * (double)(third - 1) / 2;
    line->end_level = line->start_level + slope * (double)(count - 1);
}

static double level_at(const pl_segment *segment, int64_t night)
{
    double share =
        (double)(night - segment->first) / fmax((double)(segment->end - segment->first - 1), 1);
    return segment->start_level + share * (segment->end_level - segment->start_level);
}

/* Their misfit and their prices. */
static double cost_of(stretch series, const pl_segment *from, const pl_segment *end)
{
    double total = 0;
    for (; from < end; from++) {
        total += segment_price + (from->start_level != from->end_level ? drift_price : 0);
        for (int64_t i = from->first; i < from->end; i++)
            total += misfit(series, i, level_at(from, i));
    }
    return total;
}

/* `segment` knows its extent and its start. Writes it, or its parts, and returns the next free
 * place in `out`. */
static pl_segment *split(stretch series, pl_segment segment, double alarm, pl_segment *out)
{
    stretch nights = part(series, segment.first, segment.end);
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
    if (large.chance <= alarm || cost_of(series, &line, &line + 1) >= cost_of(series, out, end))
        return end;
    *out = line;
    return out + 1;
}

/* The values of the segments, from place 0, with each outlier replaced by its segment's level. */
static double *without_outliers(stretch series, const pl_segment *from, const pl_segment *end)
{
    double *values = PL_NEW(double, end[-1].end - from->first), *next = values;
    for (; from < end; from++)
        for (int64_t i = from->first; i < from->end; i++) {
            double expected = level_at(from, i);
            *next++ = misfit(series, i, expected) < outlier * outlier ? series.values[i] : expected;
        }
    return values;
}

/* The rise of the least-squares fit that is level, then a line, then level. Its shape goes from 0
 * at the night `foot` to 1 at the night `top`, NEIGHBOURS or more later. */
static pl_segment fit_ramp(const double *values, int64_t count, double noise)
{
    double mean = 0, most_explained = -INFINITY, after_foot = 0;
    for (int64_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    pl_segment best = {0};
    for (int64_t foot = 0; foot < count; foot++) {
        after_foot -= values[foot] - mean;
        double after_top = after_foot, moment = 0;
        for (int64_t top = foot + 1; top < count; top++) {
            double length = (double)(top - foot), rest = (double)(count - 1 - top);
            after_top -= values[top] - mean;
            moment += length * (values[top] - mean);
            double shape = (length + 1) / 2 + rest;
            double squares = (length + 1) * (2 * length + 1) / (6 * length) + rest;
            double covariance = moment / length + after_top;
            double rise = covariance / (squares - shape * shape / (double)count);
            double explained =
                rise * covariance / (noise * noise) - segment_price * ((foot > 0) + (rest > 0));
            if (length < NEIGHBOURS || explained <= most_explained)
                continue;
            most_explained = explained;
            double start = mean - rise * shape / (double)count;
            best = (pl_segment){foot, top + 1, start, start + rise, .earliest = 0};
        }
    }
    return best;
}

enum { RAMP_PARTS = 3 };

/* Writes a ramp's segments, and returns their number: 0 unless it costs less than these. */
static int as_ramp(stretch series, const pl_segment *from, const pl_segment *end, pl_segment *parts)
{
    if (end[-1].end - from->first <= NEIGHBOURS)
        return 0;
    double *values = without_outliers(series, from, end);
    pl_segment rise = fit_ramp(values, end[-1].end - from->first, series.noise);
    free(values);
    int64_t edges[] = {from->first, from->first + rise.first, from->first + rise.end, end[-1].end};
    double levels[] = {rise.start_level, rise.start_level, rise.end_level, rise.end_level};
    int count = 0;
    for (int i = 0; i < RAMP_PARTS; i++)
        if (edges[i] < edges[i + 1])
            parts[count++] =
                (pl_segment){edges[i], edges[i + 1], levels[i], levels[i + 1], edges[i], edges[i]};
    parts->earliest = from->earliest;
    parts->latest = from->latest;
    bool better = cost_of(series, parts, parts + count) < cost_of(series, from, end);
    return better ? count : 0;
}

/* Whether the segments hold several changes, with all their steps one way. */
static bool is_staircase(const pl_segment *from, const pl_segment *end)
{
    double whole = end[-1].end_level - from->start_level;
    int64_t changes = end - from - 1;
    for (const pl_segment *segment = from; segment < end; segment++) {
        changes += segment->start_level != segment->end_level;
        double middle = segment->start_level + segment->end_level;
        if (segment > from &&
            whole * (middle - segment[-1].start_level - segment[-1].end_level) <= 0)
            return false;
    }
    return changes > 1;
}

/* A drift that starts or stops within the series is first found as a staircase, each step of which
 * would blame a commit. Puts ramps in their place, and returns the new end. */
static pl_segment *join_staircases(stretch series, pl_segment *from, pl_segment *end)
{
    for (; from < end; from++)
        for (pl_segment *past = end; past > from + 1; past--) {
            pl_segment parts[RAMP_PARTS];
            int count = is_staircase(from, past) ? as_ramp(series, from, past, parts) : 0;
            if (count == 0)
                continue;
            memmove(from + count, past, (size_t)(end - past) * sizeof *end);
            memcpy(from, parts, (size_t)count * sizeof *parts);
            end += count - (past - from);
            from += count - 1;
            break;
        }
    return end;
}

int64_t pl_find_segments(const double *values, const bool *known, int64_t count, double alarm,
                         pl_segment *segments)
{
    stretch series = whole_series(values, count);
    pl_segment *next = segments;
    for (int64_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && !known[end])
            end++;
        pl_segment whole = {first, end, .earliest = first, .latest = first};
        next = join_staircases(series, next, split(series, whole, alarm, next));
    }
    return next - segments;
}
