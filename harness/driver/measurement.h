/* The samples of one case as they come in, and the record's row that they add up to.
 *
 * A visit is one stay on the device. Its samples count only once its last run has been judged. */
#ifndef PL_HARNESS_MEASUREMENT_H
#define PL_HARNESS_MEASUREMENT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { PL_MAX_VISITS = 16 };

typedef struct pl_series {
    double *values;
    int64_t count, capacity;
} pl_series;

/* Times are in ms. All zero is a case without samples. */
typedef struct pl_measurement {
    json_t *details; /* what the first visit measured once, such as phases and memory */
    pl_series headline, values, wall;
    int visits;
    int64_t visit_start[PL_MAX_VISITS + 1]; /* in the series; the last starts the open visit */
    int64_t discarded, power_capped;
} pl_measurement;

/* Adds the "timing" of a worker's reply. Samples from a slowed GPU are only counted. */
void pl_measurement_add(pl_measurement *measurement, const json_t *timing);

/* Keeps the samples of the open visit, or drops them. */
void pl_measurement_end_visit(pl_measurement *measurement, bool keep);

int64_t pl_visit_samples(const pl_measurement *measurement);

/* The relative standard error of the open visit's median; infinite with under three samples. */
double pl_visit_uncertainty(const pl_measurement *measurement);

/* The same over all visits that were kept, with the noise between them. */
double pl_measurement_uncertainty(const pl_measurement *measurement);

/* `device` is the record's description of it, with its measured limits. */
json_t *pl_measurement_row(const pl_measurement *measurement, const char *name, bool f64,
                           const json_t *device);

void pl_measurement_free(pl_measurement *measurement);

#endif
