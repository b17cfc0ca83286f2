/* A record as typed, validated results, one for each case. Plain Google Benchmark files fit too. */
#ifndef PL_RESULTS_VIEW_H
#define PL_RESULTS_VIEW_H

#include "common/error.h"

#include <jansson.h>
#include <stdint.h>
#include <string.h>

typedef enum pl_result_status {
    PL_RESULT_PASS,
    PL_RESULT_FAIL,
    PL_RESULT_SKIP,
    PL_RESULT_ERROR,
} pl_result_status;

/* No text is NULL, and a number that the record does not give is NaN. */
typedef struct pl_result {
    const char *name;
    /* The parts of the name. One of another shape is all problem. */
    const char *operation, *solver, *precision, *problem;
    pl_result_status status;
    const char *reason;

    double time;     /* the median, in ms; NaN unless the case passed and was timed */
    double *samples; /* in ms; each is positive */
    int64_t sample_count;
    /* Where a file has only the aggregates of its repetitions: how many there were, and their
     * relative standard deviation. Their median is then the one sample. */
    double repetitions, deviation;
    double size, condition;

    double error;        /* the largest value / limit among the measures */
    const char *measure; /* its name */

    const json_t *row, *check; /* the case's entries in the record, or NULL */
    char *parts;               /* the storage of the parts of the name */
} pl_result;

typedef struct pl_record_view {
    char *source; /* names the record in messages */
    json_t *record;
    const json_t *context; /* or NULL */
    const char *device, *date, *commit;
    pl_result *results; /* in the record's order */
    int64_t count, capacity;
    json_t *index; /* from a name to its place in `results` */
} pl_record_view;

/* Both give NULL, with the file and the cause, for a damaged record. A view shares its record,
 * which must not change meanwhile. */
pl_record_view *pl_view_create(json_t *record, const char *source, pl_error *error);
pl_record_view *pl_view_load(const char *path, pl_error *error);
void pl_view_destroy(pl_record_view *view);

/* NULL if the record has no such case. */
const pl_result *pl_view_find(const pl_record_view *view, const char *name);

bool pl_view_has_times(const pl_record_view *view);

/* The timed result that speed-ups on this problem are measured against: that of `bare`, else
 * `vendor`, else `reference`. NULL if there is none. */
const pl_result *pl_view_baseline(const pl_record_view *view, const pl_result *result);

/* What the device was measured to do, in bytes and flops a second; NaN if it was not. */
typedef struct pl_limits {
    double bandwidth, flop_rate;
} pl_limits;

pl_limits pl_view_limits(const pl_record_view *view, const char *precision);

/* The least time that those limits allow, over the time taken; NaN if that is not known. */
double pl_view_share(const pl_record_view *view, const pl_result *result);

/* As the record spells it. */
const char *pl_result_status_name(pl_result_status status);

static inline bool pl_result_failed(const pl_result *result)
{
    return result->status == PL_RESULT_FAIL || result->status == PL_RESULT_ERROR;
}

/* A failure that --expect did not announce. */
static inline bool pl_result_red(const pl_result *result)
{
    return pl_result_failed(result) && !json_object_get(result->check, "expected");
}

static inline bool pl_result_power_capped(const pl_result *result)
{
    return json_is_true(json_object_get(result->row, "power_capped"));
}

/* The reference runs on the host whatever the device is, and is not under test. */
static inline bool pl_result_is_reference(const pl_result *result)
{
    return strcmp(result->solver, "reference") == 0;
}

static inline bool pl_result_timed(const pl_result *result)
{
    return result->time > 0;
}

#endif
