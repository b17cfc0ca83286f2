/* Fits a ramp (level, a line, level) to each staircase, and keeps it where it costs less. */
#include "results/ramps.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    RAMP_PARTS = 3,
    SHORTEST_RAMP = 7, /* nights */

    /* These keep the time in proportion to the nights. A longer staircase is joined in parts. */
    MOST_STAIRS = 12,
    MOST_FEET = 64, /* the nights at which a ramp's start is tried */
};

/* The values of the segments, from place 0, with each outlier replaced by its segment's level. */
static double *without_outliers(pl_stretch series, const pl_segment *from, const pl_segment *end)
{
    double *values = PL_NEW(double, end[-1].end - from->first), *next = values;
    for (; from < end; from++)
        for (int64_t i = from->first; i < from->end; i++) {
            double expected = pl_level_at(from, i);
            *next++ = pl_misfit(series, i, expected) < pl_outlier * pl_outlier ? series.values[i]
                                                                               : expected;
        }
    return values;
}

/* The rise of the least-squares fit that is level, then a line, then level. Its shape goes from 0
 * at the night `foot` to 1 at the night `top`, SHORTEST_RAMP or more later. */
static pl_segment fit_ramp(const double *values, int64_t count, double noise)
{
    double mean = 0, most_explained = -INFINITY, after_foot = 0;
    for (int64_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    pl_segment best = {0};
    for (int64_t foot = 0; foot < count; foot++) {
        after_foot -= values[foot] - mean;
        if (foot % (count / MOST_FEET + 1) != 0)
            continue;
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
                rise * covariance / (noise * noise) - pl_segment_price * ((foot > 0) + (rest > 0));
            if (length < SHORTEST_RAMP || explained <= most_explained)
                continue;
            most_explained = explained;
            double start = mean - rise * shape / (double)count;
            best = (pl_segment){foot, top + 1, start, start + rise, .earliest = 0};
        }
    }
    return best;
}

/* Writes a ramp's segments, and returns their number: 0 unless it costs less than these. */
static int as_ramp(pl_stretch series, const pl_segment *from, const pl_segment *end,
                   pl_segment *parts)
{
    if (end[-1].end - from->first <= SHORTEST_RAMP)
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
    bool better = pl_cost_of(series, parts, parts + count) < pl_cost_of(series, from, end);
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

pl_segment *pl_join_staircases(pl_stretch series, pl_segment *from, pl_segment *end)
{
    for (; from < end; from++)
        for (pl_segment *past = end - from > MOST_STAIRS ? from + MOST_STAIRS : end;
             past > from + 1; past--) {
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
