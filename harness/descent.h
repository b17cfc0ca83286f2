/* What the optimize operation and the solve command share: their choices, and the trace of cost
 * against time. */
#ifndef PL_HARNESS_DESCENT_H
#define PL_HARNESS_DESCENT_H

#include "common/error.h"
#include "common/graph.h"

#include <jansson.h>

/* A cost within this share of the best counts as the best. */
#define PL_COST_MARGIN 1e-3

enum { PL_MAX_TRACE = 1024 };

/* The cost at the start and after each step, as the solver reports it. */
typedef struct pl_trace {
    double start;
    int64_t calls;
    bool rose; /* some cost was above the one before it */
    struct pl_trace_point {
        double milliseconds, cost;
    } points[PL_MAX_TRACE]; /* past its end, the last is overwritten */
} pl_trace;

void pl_trace_start(pl_trace *trace);

/* A progress function, whose user is a trace. It never asks to stop. */
bool pl_trace_note(void *trace, const pl_summary *summary);

/* Of a trace that is not empty. */
double pl_trace_last_cost(const pl_trace *trace);

/* Milliseconds until the cost was first at most this; NaN if it never was. */
double pl_trace_time_to(const pl_trace *trace, double cost);

/* [[milliseconds, cost], ...] */
json_t *pl_trace_json(const pl_trace *trace);

/* "none", "huber" or "cauchy", perhaps with a scale, as in "huber:2.5". */
bool pl_parse_loss(const char *text, pl_loss *loss, pl_error *error);

/* Fixes what a comma-separated list names: "cameras" (or "poses"), "points" or "intrinsics", each
 * perhaps with one index or a range, counted from 0 in the file's order, as in "cameras:0-3". */
bool pl_apply_fixes(const char *text, pl_graph *graph, pl_error *error);

#endif
