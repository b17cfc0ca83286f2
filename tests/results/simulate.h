/* Seeded, simulated records for the tests of results/ and plots/. */
#ifndef PL_TESTS_SIMULATE_H
#define PL_TESTS_SIMULATE_H

#include "common/memory.h"
#include "results/record.h"
#include "results/view.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static inline double uniform(void)
{
    static unsigned short state[3] = {1, 2, 3};
    return erand48(state);
}

static inline double gaussian(void)
{
    double radius = sqrt(-2 * log(1 - uniform()));
    return radius * cos(2 * M_PI * uniform());
}

static inline json_t *new_record(const char *device)
{
    return pl_record_create(json_pack("{s:{s:s}}", "device", "name", device));
}

static inline json_t *add_check(json_t *record, const char *name, const char *status)
{
    json_t *check = json_pack("{s:s, s:s}", "name", name, "status", status);
    json_array_append_new(json_object_get(record, "checks"), check);
    return check;
}

/* A case that passed, with samples that scatter round `time` by the fraction `noise`. */
static inline json_t *add_timed(json_t *record, const char *name, double time, double noise,
                                int count)
{
    json_t *samples = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(samples, json_real(time * exp(noise * gaussian())));
    json_t *row = pl_record_row(name, samples);
    json_array_append_new(json_object_get(record, "benchmarks"), row);
    add_check(record, name, "pass");
    return row;
}

/* Takes over the record. */
static inline pl_record_view *view_of(json_t *record)
{
    pl_error error;
    pl_record_view *view = pl_view_create(record, "simulated", &error);
    if (!view)
        fail_msg("%s", error.message);
    json_decref(record);
    return view;
}

#endif
