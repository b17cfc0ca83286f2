#include "harness/driver/measurement.h"

#include "common/json.h"
#include "common/memory.h"
#include "results/record.h"
#include "results/statistics.h"

#include <stdbool.h>
#include <stdlib.h>

/* The wall clock also sees a launch and a device-wide wait. More than this is work that ran on
 * another stream, where the events did not see it. */
static const double wall_slack_ms = 0.05;
static const double wall_slack_share = 0.05;

static void append(pl_series *series, const json_t *numbers)
{
    PL_RESERVE(series->values, series->capacity, series->count + (int64_t)json_array_size(numbers));
    for (size_t i = 0; i < json_array_size(numbers); i++)
        series->values[series->count++] = json_number_value(json_array_get(numbers, i));
}

static double median(const pl_series *series)
{
    return pl_median(series->values, series->count);
}

void pl_measurement_add(pl_measurement *measurement, const json_t *timing)
{
    append(&measurement->headline, json_object_get(timing, "headline"));
    append(&measurement->values, json_object_get(timing, "values"));
    append(&measurement->wall, json_object_get(timing, "wall"));
}

json_t *pl_measurement_row(const pl_measurement *measurement, const char *name)
{
    bool hidden_work = median(&measurement->wall) >
                       median(&measurement->headline) * (1 + wall_slack_share) + wall_slack_ms;
    const pl_series *times = hidden_work ? &measurement->wall : &measurement->headline;
    json_t *samples = json_array();
    for (int64_t i = 0; i < times->count; i++)
        json_array_append_new(samples, pl_json_number(times->values[i]));
    json_t *row = pl_record_row(name, samples);
    json_object_update_new(row, json_deep_copy(measurement->once));
    if (!json_object_get(row, "clock"))
        json_object_set_new(row, "clock", json_string(hidden_work ? "wall" : "device"));

    json_t *phases = json_object_get(row, "phases");
    double values = measurement->values.count ? median(&measurement->values) : 0;
    if (measurement->values.count)
        json_object_set_new(phases, "values", pl_json_number(values));
    json_object_set_new(phases, "solve", pl_json_number(median(times) - values));
    double total = pl_json_get_number(phases, "upload") + pl_json_get_number(phases, "values") +
                   pl_json_get_number(phases, "solve") + pl_json_get_number(phases, "download");
    json_object_set_new(row, "host_to_host", pl_json_number(total));
    return row;
}

void pl_measurement_free(pl_measurement *measurement)
{
    json_decref(measurement->once);
    free(measurement->headline.values);
    free(measurement->values.values);
    free(measurement->wall.values);
    *measurement = (pl_measurement){0};
}
