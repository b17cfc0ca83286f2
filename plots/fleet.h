/* The devices of a report, and the cases that any of them timed. */
#ifndef PL_PLOTS_FLEET_H
#define PL_PLOTS_FLEET_H

#include "plots/listing.h"
#include "plots/page.h"

/* A device's cases may be spread over records with different selections. */
typedef struct pl_member {
    const char *name;
    const pl_record_view **views; /* those with times, the latest first */
    int view_count;
} pl_member;

typedef struct pl_fleet {
    pl_member *members; /* by name */
    int count;
    pl_cases cases; /* without the reference's, which say nothing about a device */
} pl_fleet;

pl_fleet pl_fleet_gather(const pl_shown *shown, int count);
void pl_fleet_release(pl_fleet *fleet);

/* The device's latest record that has the case; else its latest. */
const pl_record_view *pl_member_record(const pl_member *member, const char *name);

/* NULL if the device did not run the case. */
const pl_result *pl_member_result(const pl_member *member, const char *name);

/* The device's fastest among these cases; NULL if it timed none. */
const pl_result *pl_member_fastest(const pl_member *member, pl_cases cases);

#endif
