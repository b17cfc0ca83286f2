/* The record of one run: Google Benchmark's JSON with additions, as docs/record.md describes. */
#ifndef PL_RESULTS_RECORD_H
#define PL_RESULTS_RECORD_H

#include "common/error.h"

#include <jansson.h>

enum { PL_RECORD_FORMAT = 1 };

/* A record with no cases yet. Takes over the context, and adds the format and the date to it. */
json_t *pl_record_create(json_t *context);

/* A row for "benchmarks", with the keys that Google Benchmark's readers need. Takes over the
 * samples, an array of times in ms. */
json_t *pl_record_row(const char *name, json_t *samples);

/* Writes atomically. */
bool pl_record_save(const json_t *record, const char *path, pl_error *error);

/* NULL, with the file and the cause, if it is damaged or of a newer format. */
json_t *pl_record_load(const char *path, pl_error *error);

/* The same without the rows' samples, which is several times faster. */
json_t *pl_record_load_medians(const char *path, pl_error *error);

#endif
