/* What the optimize operation and the solve command share: their choices, and the trace of cost
 * against time. */
#include "harness/descent.h"

#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void pl_trace_start(pl_trace *trace)
{
    trace->calls = 0;
    trace->rose = false;
    trace->start = pl_now();
}

static int64_t length_of(const pl_trace *trace)
{
    return trace->calls < PL_MAX_TRACE ? trace->calls : PL_MAX_TRACE;
}

double pl_trace_last_cost(const pl_trace *trace)
{
    return trace->points[length_of(trace) - 1].cost;
}

bool pl_trace_note(void *user, const pl_summary *summary)
{
    pl_trace *trace = user;
    if (trace->calls > 0 && !(summary->cost <= pl_trace_last_cost(trace)))
        trace->rose = true;
    trace->calls++;
    trace->points[length_of(trace) - 1] =
        (struct pl_trace_point){1e3 * (pl_now() - trace->start), summary->cost};
    return true;
}

double pl_trace_time_to(const pl_trace *trace, double cost)
{
    for (int64_t i = 0; i < length_of(trace); i++)
        if (trace->points[i].cost <= cost)
            return trace->points[i].milliseconds;
    return NAN;
}

json_t *pl_trace_json(const pl_trace *trace)
{
    json_t *points = json_array();
    for (int64_t i = 0; i < length_of(trace); i++)
        json_array_append_new(points,
                              json_pack("[oo]", pl_json_number(trace->points[i].milliseconds),
                                        pl_json_number(trace->points[i].cost)));
    return points;
}

/* Whether the text starts with the word, and goes on with a colon, a comma or nothing. */
static bool is_named(const char *text, const char *word)
{
    return strcspn(text, ":,") == strlen(word) && strncmp(text, word, strlen(word)) == 0;
}

bool pl_parse_loss(const char *text, pl_loss *loss, pl_error *error)
{
    static const char *const names[] = {"none", "huber", "cauchy"};
    for (int64_t kind = 0; kind < PL_COUNT(names); kind++) {
        if (!is_named(text, names[kind]))
            continue;
        char *end = (char *)text + strlen(names[kind]);
        *loss = (pl_loss){(pl_loss_kind)kind, 1};
        if (*end == ':' && kind != PL_LOSS_SQUARED)
            loss->scale = strtod(end + 1, &end);
        if (*end == '\0' && loss->scale > 0 && isnormal(loss->scale * loss->scale))
            return true;
    }
    return pl_raise(
        error, PL_EXIT_USAGE,
        "'%s' is no loss: give none, huber or cauchy, perhaps with a positive scale, as "
        "in huber:2.5",
        text);
}

/* Reads ":I" or ":I-J", if it is there, and returns what follows. */
static const char *parse_range(const char *text, long long *first, long long *last)
{
    char *end = (char *)text;
    if (end[0] == ':' && isdigit((unsigned char)end[1])) {
        *first = *last = strtoll(end + 1, &end, 10);
        if (end[0] == '-' && isdigit((unsigned char)end[1]))
            *last = strtoll(end + 1, &end, 10);
    }
    return end;
}

static bool apply_fix(const char *text, pl_graph *graph, pl_error *error)
{
    static const struct {
        const char *name;
        pl_group_id group;
    } names[] = {{"cameras", PL_POSES},
                 {"poses", PL_POSES},
                 {"points", PL_POINTS},
                 {"intrinsics", PL_LENSES}};
    int length = (int)strcspn(text, ",");
    for (int64_t n = 0; n < PL_COUNT(names); n++) {
        if (!is_named(text, names[n].name))
            continue;
        long long count = graph->group[names[n].group].count, first = 0, last = count - 1;
        if (parse_range(text + strlen(names[n].name), &first, &last) != text + length)
            break;
        if (first > last || last >= count)
            return pl_raise(error, PL_EXIT_USAGE,
                            "cannot fix '%.*s': the problem has %lld separate %s, counted from 0",
                            length, text, count, names[n].name);
        for (int64_t i = first; i <= last; i++)
            pl_graph_fix(graph, names[n].group, i);
        return true;
    }
    return pl_raise(error, PL_EXIT_USAGE,
                    "cannot fix '%.*s': name cameras, poses, points or intrinsics, perhaps with an "
                    "index or a range, as in cameras:0-3",
                    length, text);
}

bool pl_apply_fixes(const char *text, pl_graph *graph, pl_error *error)
{
    for (; apply_fix(text, graph, error); text++) {
        text += strcspn(text, ",");
        if (*text == '\0')
            return true;
    }
    return false;
}
