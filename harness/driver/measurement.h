/* The samples of one case as they come in, and the record's row that they add up to. */
#ifndef PL_HARNESS_MEASUREMENT_H
#define PL_HARNESS_MEASUREMENT_H

#include <jansson.h>
#include <stdint.h>

typedef struct pl_series {
    double *values;
    int64_t count, capacity;
} pl_series;

/* Times are in ms. */
typedef struct pl_measurement {
    json_t *once; /* what loading the case measured */
    pl_series headline, values, wall;
} pl_measurement;

/* Adds the "timing" of a reply to PL_SAMPLE. */
void pl_measurement_add(pl_measurement *measurement, const json_t *timing);

json_t *pl_measurement_row(const pl_measurement *measurement, const char *name);

void pl_measurement_free(pl_measurement *measurement);

#endif
