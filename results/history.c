/* Gathers a series for each case and device, segments them all, and lists their shifts. */
#include "results/history.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The share of the series with a reported change that may be false alarms. */
static const double false_alarm = 0.007;

/* The place of a series, which is added if it is new. `index` goes from device to name to place. */
static int64_t place_of(json_t *index, const char *device, const char *name, int64_t *count)
{
    if (!json_object_get(index, device))
        json_object_set_new(index, device, json_object());
    json_t *places = json_object_get(index, device);
    if (!json_object_get(places, name))
        json_object_set_new(places, name, json_integer((*count)++));
    return json_integer_value(json_object_get(places, name));
}

static void gather_series(pl_history *history, const pl_archive *archive)
{
    json_t *index = json_object(), *time;
    int64_t capacity = 0;
    for (int64_t i = 0; i < archive->count; i++) {
        const pl_record_view *night = archive->records[i].head;
        bool current = pl_archive_is_current(archive, i);
        const char *name;
        json_object_foreach (archive->records[i].times, name, time) {
            int64_t known = history->series_count, room = archive->count - i;
            int64_t place = place_of(index, night->device, name, &history->series_count);
            PL_RESERVE(history->series, capacity, history->series_count);
            pl_track *series = &history->series[place];
            if (place == known)
                *series = (pl_track){name, night->device, PL_NEW(const pl_record_view *, room),
                                     PL_NEW(double, room), .count = 0};
            series->nights[series->count] = night;
            series->log_times[series->count++] = log(json_real_value(time));
            series->current = current;
        }
    }
    json_decref(index);
}

/* Benjamini and Hochberg's limit for all the series together: with no real change anywhere, the
 * chance of any alarm is `false_alarm`, however many cases there are. */
static double alarm_level(const pl_history *history)
{
    int64_t count = history->series_count;
    double *chances = PL_NEW(double, count);
#pragma omp parallel for schedule(dynamic, 16) if (count > 64)
    for (int64_t i = 0; i < count; i++)
        chances[i] = pl_chance_of_change(history->series[i].log_times, history->series[i].count);
    double alarm = false_alarm;
    for (int64_t changed = count, below = 0; changed > 1; changed = below, below = 0) {
        for (int64_t i = 0; i < count; i++)
            below += chances[i] <= alarm;
        alarm = false_alarm * fmax((double)below, 1) / (double)count;
        if (below == changed)
            break;
    }
    free(chances);
    return alarm;
}

/* `segment` is the first that is affected, and `shift` has its nights. */
static void add_shift(pl_history *history, pl_shift shift, const pl_segment *segment)
{
    const pl_track *series = shift.series;
    double was = shift.drift ? segment->start_level : segment[-1].end_level;
    double is = shift.drift ? segment->end_level : segment->start_level;
    shift.change = expm1(is - was);
    shift.before = exp(was);
    if (fabs(shift.change) <= history->threshold)
        return;
    double best_since = is;
    for (; segment < series->segments + series->segment_count; segment++)
        best_since = fmin(best_since, segment->end_level);
    shift.in_force = series->current && expm1(best_since - was) > history->threshold;
    PL_RESERVE(history->shifts, history->shift_capacity, history->shift_count + 1);
    history->shifts[history->shift_count++] = shift;
}

static void find_shifts(pl_history *history, pl_track *series, double alarm)
{
    pl_segment *found = PL_NEW(pl_segment, series->count);
    bool *known = PL_NEW(bool, series->count);
    for (int64_t i = 0; i < series->count; i++)
        known[i] =
            json_object_get(json_object_get(series->nights[i]->context, "confirmed"), series->name);
    series->segment_count = pl_find_segments(series->log_times, known, series->count, alarm, found);
    free(known);
    series->segments = pl_duplicate(found, series->segment_count, sizeof *found);
    free(found);
    for (int64_t i = 0; i < series->segment_count; i++) {
        const pl_segment *segment = &series->segments[i];
        pl_shift step = {series, .first = segment->first, .good = segment->earliest - 1,
                         .bad = segment->latest};
        pl_shift drift = {series, .drift = true, .first = segment->first + 1,
                          .good = segment->first, .bad = segment->end - 1};
        if (i > 0)
            add_shift(history, step, segment);
        add_shift(history, drift, segment);
    }
}

static int latest_first(const void *left, const void *right)
{
    const pl_shift *a = left, *b = right;
    int order = strcmp(b->series->nights[b->first]->date, a->series->nights[a->first]->date);
    order = order ? order : strcmp(a->series->device, b->series->device);
    return order ? order : strverscmp(a->series->name, b->series->name);
}

pl_history *pl_history_create(const pl_archive *archive, double threshold)
{
    pl_history *history = PL_NEW(pl_history, 1);
    history->threshold = threshold;
    history->record_count = archive->count;
    gather_series(history, archive);
    double alarm = alarm_level(history);
    for (int64_t i = 0; i < history->series_count; i++)
        find_shifts(history, &history->series[i], alarm);
    if (history->shifts)
        qsort(history->shifts, (size_t)history->shift_count, sizeof(pl_shift), latest_first);
    return history;
}

void pl_history_destroy(pl_history *history)
{
    if (!history)
        return;
    for (int64_t i = 0; i < history->series_count; i++) {
        free((void *)history->series[i].nights);
        free(history->series[i].log_times);
        free(history->series[i].segments);
    }
    for (int64_t i = 0; i < history->shift_count; i++)
        free(history->shifts[i].accepted);
    free(history->series);
    free(history->shifts);
    free(history);
}

int64_t pl_history_red_count(const pl_history *history)
{
    int64_t count = 0;
    for (int64_t i = 0; i < history->shift_count; i++)
        count += pl_shift_red(&history->shifts[i]);
    return count;
}
