/* Validates a record, and joins its checks and its timing rows by name. */
#include "results/view.h"

#include "common/json.h"
#include "common/memory.h"
#include "results/record.h"
#include "results/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const status_names[] = {"pass", "fail", "skip", "error"};

const char *pl_result_status_name(pl_result_status status)
{
    return status_names[status];
}

static void split_name(pl_result *result)
{
    char *rest = result->parts = pl_format("%s", result->name);
    result->operation = strsep(&rest, "/");
    result->solver = strsep(&rest, "/");
    result->precision = strsep(&rest, "/");
    result->problem = rest;
    if (!rest) {
        result->operation = result->solver = result->precision = "";
        result->problem = result->name;
    }
}

static pl_result *find(const pl_record_view *view, const char *name)
{
    const json_t *place = json_object_get(view->index, name);
    return place ? &view->results[json_integer_value(place)] : NULL;
}

/* NULL if the entry has no name. */
static pl_result *find_or_add(pl_record_view *view, const json_t *entry, const char *key,
                              pl_error *error)
{
    const char *name = pl_json_get_text(entry, key);
    if (!*name) {
        pl_raise(error, PL_EXIT_USAGE, "it has no \"%s\"", key);
        return NULL;
    }
    pl_result *result = find(view, name);
    if (result)
        return result;
    json_object_set_new(view->index, name, json_integer(view->count));
    PL_RESERVE(view->results, view->capacity, view->count + 1);
    result = &view->results[view->count++];
    *result = (pl_result){.name = name, .reason = "", .measure = ""};
    result->time = result->size = result->condition = result->error = NAN;
    result->repetitions = result->deviation = NAN;
    split_name(result);
    return result;
}

/* These are ratios whose best value is 1. Until they fail, they would only hide the real errors. */
static bool measures_agreement(const char *name)
{
    return strcmp(name, "iterations") == 0 || strcmp(name, "reported_residual") == 0;
}

/* A measure that is not a number, or is above a limit of zero, is infinitely wrong. */
static void find_worst_measure(pl_result *result)
{
    const char *name;
    const json_t *metric;
    json_object_foreach (json_object_get(result->check, "metrics"), name, metric) {
        double value = pl_json_get_number(metric, "value");
        double share = value == 0 ? 0 : value / pl_json_get_number(metric, "limit");
        if (isnan(share))
            share = isnan(value) ? INFINITY : 0;
        if (share <= 1 && measures_agreement(name))
            continue;
        if (!(share <= result->error)) {
            result->error = share;
            result->measure = name;
        }
    }
}

static bool read_check(pl_record_view *view, const json_t *check, pl_error *error)
{
    pl_result *result = find_or_add(view, check, "name", error);
    if (!result)
        return false;
    if (result->check)
        return pl_raise(error, PL_EXIT_USAGE, "%s is listed twice", result->name);
    const char *word = pl_json_get_text(check, "status");
    int status = 0;
    while (status < PL_COUNT(status_names) && strcmp(word, status_names[status]) != 0)
        status++;
    if (status == PL_COUNT(status_names))
        return pl_raise(error, PL_EXIT_USAGE,
                        "the status \"%s\" of %s is not pass, fail, skip or error", word,
                        result->name);
    result->check = check;
    result->status = (pl_result_status)status;
    result->reason = pl_json_get_text(check, "reason");
    result->size = pl_json_get_number(check, "size");
    result->condition = pl_json_get_number(check, "condition");
    find_worst_measure(result);
    return true;
}

/* NaN for an unknown unit. */
static double milliseconds_in(const char *unit)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    static const double milliseconds[] = {1e-6, 1e-3, 1, 1e3};
    for (int i = 0; i < PL_COUNT(units); i++)
        if (strcmp(unit, units[i]) == 0)
            return milliseconds[i];
    return NAN;
}

/* Google Benchmark gives each repetition a row, where our rows list their samples. */
static bool read_samples(pl_result *result, const json_t *row, pl_error *error)
{
    double unit = milliseconds_in(pl_json_get_text(row, "time_unit"));
    if (isnan(unit))
        return pl_raise(error, PL_EXIT_USAGE, "the \"time_unit\" of %s is not ns, us, ms or s",
                        result->name);
    const json_t *samples = json_object_get(row, "samples");
    int64_t listed = (int64_t)json_array_size(samples), added = listed ? listed : 1;
    int64_t capacity = result->sample_count;
    PL_RESERVE(result->samples, capacity, result->sample_count + added);
    for (int64_t i = 0; i < added; i++) {
        const json_t *time =
            listed ? json_array_get(samples, i) : json_object_get(row, "real_time");
        double milliseconds = json_number_value(time) * unit;
        if (!json_is_number(time) || milliseconds < 0 || isinf(milliseconds))
            return pl_raise(error, PL_EXIT_USAGE, "a time of %s is missing or out of range",
                            result->name);
        if (milliseconds > 0) /* zero is a time below the timer's resolution */
            result->samples[result->sample_count++] = milliseconds;
    }
    return true;
}

/* Aggregates follow their repetitions, and count only where those were left out of the file. */
static bool read_aggregate(pl_record_view *view, const json_t *row, pl_error *error)
{
    const char *kind = pl_json_get_text(row, "aggregate_name");
    pl_result *result = find(view, pl_json_get_text(row, "run_name"));
    if (!result && strcmp(kind, "median") == 0) {
        if (!(result = find_or_add(view, row, "run_name", error)))
            return false;
        result->row = row;
        result->repetitions = pl_json_get_number(row, "iterations");
        return read_samples(result, row, error);
    }
    if (result && result->repetitions > 0 && strcmp(kind, "stddev") == 0)
        result->deviation =
            pl_json_get_number(row, "real_time") / pl_json_get_number(result->row, "real_time");
    return true;
}

static bool read_row(pl_record_view *view, const json_t *row, pl_error *error)
{
    if (strcmp(pl_json_get_text(row, "run_type"), "aggregate") == 0)
        return read_aggregate(view, row, error);
    pl_result *result = find_or_add(view, row, "name", error);
    if (!result)
        return false;
    if (json_is_true(json_object_get(row, "error_occurred"))) {
        result->status = PL_RESULT_ERROR;
        result->reason = pl_json_get_text(row, "error_message");
        return true;
    }
    if (json_is_true(json_object_get(row, "skipped"))) {
        result->status = PL_RESULT_SKIP;
        result->reason = pl_json_get_text(row, "skip_message");
        return true;
    }
    result->row = row;
    if (isnan(result->size))
        result->size = pl_json_get_number(row, "size");
    return read_samples(result, row, error);
}

typedef bool entry_reader(pl_record_view *view, const json_t *entry, pl_error *error);

static bool read_list(pl_record_view *view, const char *key, entry_reader *read, pl_error *error)
{
    const json_t *list = json_object_get(view->record, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read(view, json_array_get(list, i), error))
            return pl_locate(error, "%s: damaged record: entry %zu of \"%s\"", view->source, i + 1,
                             key);
    return true;
}

pl_record_view *pl_view_create(json_t *record, const char *source, pl_error *error)
{
    pl_record_view *view = PL_NEW(pl_record_view, 1);
    view->source = pl_format("%s", source);
    view->record = json_incref(record);
    view->index = json_object();
    view->context = json_object_get(record, "context");
    view->device = pl_json_get_text(json_object_get(view->context, "device"), "name");
    view->date = pl_json_get_text(view->context, "date");
    view->commit = pl_json_get_text(view->context, "commit");
    if (!read_list(view, "checks", read_check, error) ||
        !read_list(view, "benchmarks", read_row, error)) {
        pl_view_destroy(view);
        return NULL;
    }
    for (int64_t i = 0; i < view->count; i++) {
        pl_result *result = &view->results[i];
        if (result->status == PL_RESULT_PASS)
            result->time = pl_median(result->samples, result->sample_count);
    }
    return view;
}

pl_record_view *pl_view_load(const char *path, pl_error *error)
{
    json_t *record = pl_record_load(path, error);
    pl_record_view *view = record ? pl_view_create(record, path, error) : NULL;
    json_decref(record);
    return view;
}

void pl_view_destroy(pl_record_view *view)
{
    if (!view)
        return;
    for (int64_t i = 0; i < view->count; i++) {
        free(view->results[i].samples);
        free(view->results[i].parts);
    }
    free(view->results);
    json_decref(view->index);
    json_decref(view->record);
    free(view->source);
    free(view);
}

const pl_result *pl_view_find(const pl_record_view *view, const char *name)
{
    return find(view, name);
}

bool pl_view_has_times(const pl_record_view *view)
{
    for (int64_t i = 0; i < view->count; i++)
        if (pl_result_timed(&view->results[i]))
            return true;
    return false;
}

const pl_result *pl_view_baseline(const pl_record_view *view, const pl_result *result)
{
    static const char *const solvers[] = {"bare", "vendor", "reference"};
    for (int i = 0; i < PL_COUNT(solvers); i++) {
        char *name = pl_format("%s/%s/%s/%s", result->operation, solvers[i], result->precision,
                               result->problem);
        const pl_result *baseline = find(view, name);
        free(name);
        if (baseline && pl_result_timed(baseline))
            return baseline;
    }
    return NULL;
}

pl_limits pl_view_limits(const pl_record_view *view, const char *precision)
{
    const json_t *device = json_object_get(view->context, "device");
    const char *rate = strcmp(precision, "f32") == 0 ? "flops_f32" : "flops_f64";
    return (pl_limits){pl_json_get_number(device, "bandwidth"), pl_json_get_number(device, rate)};
}

double pl_view_share(const pl_record_view *view, const pl_result *result)
{
    if (pl_result_is_reference(result))
        return NAN;
    pl_limits limits = pl_view_limits(view, result->precision);
    double seconds = fmax(pl_json_get_number(result->row, "bytes") / limits.bandwidth,
                          pl_json_get_number(result->row, "flops") / limits.flop_rate);
    return 1e3 * seconds / result->time;
}
