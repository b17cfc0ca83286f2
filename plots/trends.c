/* The report's history: each device's overall trend, and the cases that changed. */
#include "common/memory.h"
#include "plots/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_FIGURES = 24, FEWEST_NIGHTS = 3 };

/* NaN if the record has no date. */
static double seconds_of(const pl_record_view *night)
{
    struct tm utc = {0};
    const char *rest = strptime(night->date, "%Y-%m-%d", &utc);
    if (!rest)
        return NAN;
    strptime(rest, "T%H:%M:%S", &utc);
    return (double)timegm(&utc);
}

static void write_series(pl_page *page, const pl_track *series)
{
    pl_figure figure = {.script = "history.gp", .x_label = "time (ms)"};
    for (int64_t i = 0; i < series->count; i++)
        pl_figure_add(&figure, "run", seconds_of(series->nights[i]), exp(series->log_times[i]));
    for (int64_t i = 0; i < series->segment_count; i++) {
        const pl_segment *segment = &series->segments[i];
        int64_t last = segment->end < series->count ? segment->end : segment->end - 1;
        pl_figure_add(&figure, "level", seconds_of(series->nights[segment->first]),
                      exp(segment->start_level));
        pl_figure_add(&figure, "level", seconds_of(series->nights[last]), exp(segment->end_level));
    }
    pl_page_figure(page, &figure, "%s on %s", series->name, series->device);
}

typedef struct reading {
    const pl_record_view *night;
    double log_ratio;
} reading;

static int by_night(const void *left, const void *right)
{
    const reading *a = left, *b = right;
    return strcmp(a->night->source, b->night->source);
}

/* The geometric mean, over a device's cases, of each run's time over the case's first level. */
static void write_overall(pl_page *page, const pl_history *history, const char *device)
{
    reading *readings = NULL;
    int64_t count = 0, capacity = 0;
    for (const pl_track *series = history->series; series < history->series + history->series_count;
         series++) {
        if (strcmp(series->device, device) != 0 || series->count < FEWEST_NIGHTS)
            continue;
        PL_RESERVE(readings, capacity, count + series->count);
        for (int64_t i = 0; i < series->count; i++)
            readings[count++] = (reading){series->nights[i],
                                          series->log_times[i] - series->segments[0].start_level};
    }
    if (readings)
        qsort(readings, (size_t)count, sizeof *readings, by_night);
    pl_figure figure = {.script = "history.gp", .x_label = "time / first level"};
    for (int64_t first = 0, end = 0; first < count; first = end) {
        double total = 0;
        for (; end < count && readings[end].night == readings[first].night; end++)
            total += readings[end].log_ratio;
        pl_figure_add(&figure, "run", seconds_of(readings[first].night),
                      exp(total / (double)(end - first)));
    }
    pl_page_figure(page, &figure, "All cases on %s: the geometric mean.", device);
    free(readings);
}

/* The red ones first, then the latest. */
static void write_changed(pl_page *page, const pl_history *history)
{
    bool *drawn = PL_NEW(bool, history->series_count);
    int figures = 0;
    for (int64_t i = 0; i < 2 * history->shift_count && figures < MOST_FIGURES; i++) {
        const pl_shift *shift = &history->shifts[i % history->shift_count];
        int64_t place = shift->series - history->series;
        if (drawn[place] || (i < history->shift_count && !pl_shift_red(shift)))
            continue;
        drawn[place] = true;
        figures++;
        write_series(page, shift->series);
    }
    free(drawn);
}

void pl_page_history(pl_page *page, const pl_history *history)
{
    json_t *devices = json_object(), *unused;
    for (int64_t i = 0; i < history->series_count; i++)
        if (history->series[i].count >= FEWEST_NIGHTS)
            json_object_set_new(devices, history->series[i].device, json_true());
    if (json_object_size(devices)) {
        pl_page_section(page, "History");
        pl_page_text(page, "p",
                     "Records: %lld. Changes found: %lld; up to %d cases are drawn, lasting "
                     "slowdowns first.",
                     (long long)history->record_count, (long long)history->shift_count,
                     MOST_FIGURES);
        fputs("<div class=\"figures\">\n", page->file);
        const char *device;
        json_object_foreach (devices, device, unused)
            write_overall(page, history, device);
        write_changed(page, history);
        fputs("</div>\n<details><summary>Improvements, and slowdowns that are past or "
              "accepted</summary>\n",
              page->file);
        pl_history_print(history, false, PL_HTML, page->file);
        fputs("</details>\n", page->file);
    }
    json_decref(devices);
}
