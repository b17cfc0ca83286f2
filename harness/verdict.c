/* Records measures and failures in a verdict. */
#include "harness/verdict.h"

#include "common/json.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_SIZE = 1024 };

pl_verdict *pl_verdict_create(void)
{
    return json_pack("{ss}", "status", "pass");
}

bool pl_verdict_is(const pl_verdict *verdict, const char *status)
{
    return strcmp(pl_json_get_text(verdict, "status"), status) == 0;
}

/* A skip gives way to a later failure: a solver that declines must still not corrupt or leak. */
__attribute__((format(printf, 3, 0))) static void conclude(pl_verdict *verdict, const char *status,
                                                           const char *format, va_list arguments)
{
    bool open = pl_verdict_is(verdict, "pass") || pl_verdict_is(verdict, "skip");
    if (!open || pl_verdict_is(verdict, status))
        return;
    char reason[TEXT_SIZE];
    vsnprintf(reason, sizeof reason, format, arguments);
    json_object_set_new(verdict, "status", json_string(status));
    json_object_set_new(verdict, "reason", pl_json_text(reason));
}

#define DEFINE_CONCLUSION(status)                                                                  \
    void pl_verdict_##status(pl_verdict *verdict, const char *format, ...)                         \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        conclude(verdict, #status, format, arguments);                                             \
        va_end(arguments);                                                                         \
    }

DEFINE_CONCLUSION(fail)
DEFINE_CONCLUSION(skip)
DEFINE_CONCLUSION(error)

void pl_verdict_note_too_large(pl_verdict *verdict)
{
    json_object_set_new(verdict, "too_large", json_true());
}

void pl_verdict_skip_too_large(pl_verdict *verdict)
{
    pl_verdict_skip(verdict, "too large for this device");
    pl_verdict_note_too_large(verdict);
}

/* The share of its limit that a measure uses; infinite if it is not a number. */
static double severity(double value, double limit)
{
    if (value <= limit)
        return limit > 0 ? value / limit : 0;
    return isfinite(value) && limit > 0 ? value / limit : INFINITY;
}

void pl_verdict_measure(pl_verdict *verdict, const char *name, double value, double limit,
                        const char *where, ...)
{
    char place[TEXT_SIZE] = "";
    if (where) {
        va_list arguments;
        va_start(arguments, where);
        vsnprintf(place, sizeof place, where, arguments);
        va_end(arguments);
    }
    if (!isfinite(limit))
        pl_verdict_error(verdict, "the limit for %s is not finite, so nothing could fail it", name);
    if (!(value <= limit))
        pl_verdict_fail(verdict, "%s is %.4g, over its limit of %.4g%s%s", name, value, limit,
                        *place ? "; worst at " : "", place);

    if (!json_object_get(verdict, "metrics"))
        json_object_set_new(verdict, "metrics", json_object());
    json_t *metrics = json_object_get(verdict, "metrics");
    const json_t *earlier = json_object_get(metrics, name);
    if (earlier && severity(pl_json_get_number(earlier, "value"),
                            pl_json_get_number(earlier, "limit")) >= severity(value, limit))
        return;
    json_object_set_new(metrics, name,
                        json_pack("{sososo*}", "value", pl_json_number(value), "limit",
                                  pl_json_number(limit), "where",
                                  *place ? pl_json_text(place) : NULL));
}
