/* Collects a case's samples and sums them up for the record. */
#include "harness/driver/measurement.h"

#include "common/json.h"
#include "common/memory.h"
#include "results/record.h"
#include "results/statistics.h"

#include <math.h>
#include <stdlib.h>

/* The wall clock also sees a launch and a device-wide wait. More than this is work that ran on
 * another stream, where the events did not see it. */
static const double wall_slack_ms = 0.05;
static const double wall_slack_share = 0.05;

/* Appends `count` numbers; those that the array lacks are 0. */
static void append(pl_series *series, const json_t *numbers, int64_t count)
{
    PL_RESERVE(series->values, series->capacity, series->count + count);
    for (int64_t i = 0; i < count; i++)
        series->values[series->count++] = json_number_value(json_array_get(numbers, i));
}

static double median(const pl_series *series)
{
    return pl_median(series->values, series->count);
}

void pl_measurement_add(pl_measurement *measurement, const json_t *timing)
{
    if (!measurement->details)
        measurement->details = json_object();
    json_object_update_missing(measurement->details, json_object_get(timing, "details"));
    int64_t count = (int64_t)json_array_size(json_object_get(timing, "headline"));
    if (json_is_true(json_object_get(timing, "slowed"))) {
        measurement->discarded += count;
        return;
    }
    if (json_is_true(json_object_get(timing, "power_capped")))
        measurement->power_capped += count;
    append(&measurement->headline, json_object_get(timing, "headline"), count);
    append(&measurement->values, json_object_get(timing, "values"), count);
    append(&measurement->wall, json_object_get(timing, "wall"), count);
}

int64_t pl_visit_samples(const pl_measurement *measurement)
{
    return measurement->headline.count - measurement->visit_start[measurement->visits];
}

void pl_measurement_end_visit(pl_measurement *measurement, bool keep)
{
    if (keep && pl_visit_samples(measurement) > 0 && measurement->visits < PL_MAX_VISITS)
        measurement->visit_start[++measurement->visits] = measurement->headline.count;
    measurement->headline.count = measurement->values.count = measurement->wall.count =
        measurement->visit_start[measurement->visits];
}

static double uncertainty_of(const pl_series *series, int64_t start, int64_t end)
{
    if (end - start < 3)
        return INFINITY;
    return sqrt(pl_median_uncertainty(series->values + start, end - start).variance);
}

double pl_visit_uncertainty(const pl_measurement *measurement)
{
    return uncertainty_of(&measurement->headline, measurement->visit_start[measurement->visits],
                          measurement->headline.count);
}

double pl_measurement_uncertainty(const pl_measurement *measurement)
{
    const int64_t *start = measurement->visit_start;
    int visits = measurement->visits;
    double within = uncertainty_of(&measurement->headline, 0, start[visits]);
    double medians[PL_MAX_VISITS];
    for (int v = 0; v < visits; v++)
        medians[v] = pl_median(measurement->headline.values + start[v], start[v + 1] - start[v]);
    return fmax(within, sqrt(pl_log_variance(medians, visits) / fmax(visits, 1)));
}

static json_t *json_of(const pl_series *series)
{
    json_t *numbers = json_array();
    for (int64_t i = 0; i < series->count; i++)
        json_array_append_new(numbers, pl_json_number(series->values[i]));
    return numbers;
}

static void set_if_known(json_t *row, const char *key, double value)
{
    if (value > 0 && isfinite(value))
        json_object_set_new(row, key, json_real(value));
}

static void describe_phases(json_t *row, double values, double headline)
{
    json_t *phases = json_object_get(row, "phases");
    set_if_known(phases, "values", values);
    set_if_known(phases, "solve", headline - values);
    set_if_known(row, "host_to_host",
                 pl_json_get_number(phases, "upload") + pl_json_get_number(phases, "values") +
                     pl_json_get_number(phases, "solve") + pl_json_get_number(phases, "download"));
}

static void describe_rates(json_t *row, double seconds, bool f64, const json_t *device)
{
    set_if_known(row, "energy", pl_json_get_number(row, "power") * seconds);
    set_if_known(row, "bandwidth_share",
                 pl_json_get_number(row, "bytes") / seconds /
                     pl_json_get_number(device, "bandwidth"));
    set_if_known(row, "flops_share",
                 pl_json_get_number(row, "flops") / seconds /
                     pl_json_get_number(device, f64 ? "flops_f64" : "flops_f32"));
}

static void describe_sampling(json_t *row, const pl_measurement *measurement)
{
    json_t *processes = json_array();
    for (int v = 0; v < measurement->visits; v++)
        json_array_append_new(
            processes, json_integer(measurement->visit_start[v + 1] - measurement->visit_start[v]));
    json_object_set_new(row, "processes", processes);
    set_if_known(row, "uncertainty", pl_measurement_uncertainty(measurement));
    if (measurement->discarded > 0)
        json_object_set_new(row, "discarded", json_integer(measurement->discarded));
    if (measurement->power_capped > 0)
        json_object_set_new(row, "power_capped", json_true());
}

json_t *pl_measurement_row(const pl_measurement *measurement, const char *name, bool f64,
                           const json_t *device)
{
    bool hidden_work = median(&measurement->wall) >
                       median(&measurement->headline) * (1 + wall_slack_share) + wall_slack_ms;
    const pl_series *times = hidden_work ? &measurement->wall : &measurement->headline;
    json_t *row = pl_record_row(name, json_of(times));
    if (!hidden_work && median(&measurement->values) > 0)
        json_object_set_new(row, "values_samples", json_of(&measurement->values));
    json_object_update_new(row, json_deep_copy(measurement->details));
    if (!json_object_get(row, "clock"))
        json_object_set_new(row, "clock", json_string(hidden_work ? "wall" : "device"));
    describe_phases(row, median(&measurement->values), median(times));
    describe_rates(row, 1e-3 * median(times), f64, device);
    describe_sampling(row, measurement);
    return row;
}

void pl_measurement_free(pl_measurement *measurement)
{
    json_decref(measurement->details);
    free(measurement->headline.values);
    free(measurement->values.values);
    free(measurement->wall.values);
    *measurement = (pl_measurement){0};
}
