/* Makes, saves and loads the JSON of a record. */
#include "results/record.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/output.h"
#include "results/statistics.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Far more than any timer resolves, and few enough that 0.1 is not written with 17 digits. */
enum { SAVED_DIGITS = 9 };

static json_t *now(void)
{
    time_t seconds = time(NULL);
    struct tm utc;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &utc));
    return json_string(text);
}

json_t *pl_record_create(json_t *context)
{
    json_t *head = json_pack("{s:i, s:o}", "plumbline_format", PL_RECORD_FORMAT, "date", now());
    json_object_update_missing(head, context);
    json_decref(context);
    return json_pack("{s:o, s:[], s:[]}", "context", head, "benchmarks", "checks");
}

static double median_of(const json_t *samples)
{
    int64_t count = (int64_t)json_array_size(samples);
    double *times = PL_NEW(double, count);
    for (int64_t i = 0; i < count; i++)
        times[i] = json_number_value(json_array_get(samples, i));
    double median = pl_median(times, count);
    free(times);
    return median;
}

json_t *pl_record_row(const char *name, json_t *samples)
{
    double median = median_of(samples);
    json_t *row = json_object();
    json_object_set_new(row, "name", pl_json_text(name));
    json_object_set_new(row, "run_name", pl_json_text(name));
    json_object_set_new(row, "run_type", json_string("iteration"));
    json_object_set_new(row, "iterations", json_integer((json_int_t)json_array_size(samples)));
    json_object_set_new(row, "real_time", pl_json_number(median));
    json_object_set_new(row, "cpu_time", pl_json_number(median));
    json_object_set_new(row, "time_unit", json_string("ms"));
    json_object_set_new(row, "samples", samples);
    return row;
}

bool pl_record_save(const json_t *record, const char *path, pl_error *error)
{
    pl_output output;
    if (!pl_output_open(&output, path, error))
        return false;
    int failed =
        json_dumpf(record, output.file, JSON_INDENT(1) | JSON_REAL_PRECISION(SAVED_DIGITS));
    if (failed && !ferror(output.file)) {
        pl_output_abandon(&output);
        return pl_raise(error, PL_EXIT_MACHINE, "%s: the record cannot be encoded", path);
    }
    fputc('\n', output.file);
    return pl_output_commit(&output, error);
}

static bool check_outline(const json_t *record, pl_error *error)
{
    const json_t *format = json_object_get(json_object_get(record, "context"), "plumbline_format");
    if (format && !json_is_integer(format))
        return pl_raise(error, PL_EXIT_USAGE, "\"plumbline_format\" is not a whole number");
    if (json_integer_value(format) > PL_RECORD_FORMAT)
        return pl_raise(error, PL_EXIT_USAGE,
                        "the record has format %lld, and this Plumbline reads up to %d; upgrade it",
                        json_integer_value(format), PL_RECORD_FORMAT);
    if (!json_is_array(json_object_get(record, "benchmarks")))
        return pl_raise(error, PL_EXIT_USAGE, "not a record: it has no list of \"benchmarks\"");
    const json_t *checks = json_object_get(record, "checks");
    if (checks && !json_is_array(checks))
        return pl_raise(error, PL_EXIT_USAGE, "damaged record: \"checks\" is not a list");
    return true;
}

static json_t *parse(FILE *file, const char *path, pl_error *error)
{
    json_error_t fault;
    json_t *record = json_loadf(file, 0, &fault);
    if (ferror(file))
        pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
    else if (!record)
        pl_raise(error, PL_EXIT_USAGE, "%s:%d: damaged record: %s", path, fault.line, fault.text);
    else if (check_outline(record, error) || pl_locate(error, "%s", path))
        return record;
    json_decref(record);
    return NULL;
}

json_t *pl_record_load(const char *path, pl_error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
        return NULL;
    }
    json_t *record = parse(file, path, error);
    fclose(file);
    return record;
}
