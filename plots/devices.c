/* Device against device: the same cases side by side, absolute times first. */
#include "common/json.h"
#include "common/memory.h"
#include "plots/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For each device, its record with the most times; and each case that any of them timed. */
typedef struct lineup {
    const pl_record_view **views;
    int count;
    const pl_result **cases; /* in listing order */
    int64_t case_count;
} lineup;

static int64_t timed_in(const pl_record_view *view)
{
    int64_t count = 0;
    for (int64_t i = 0; i < view->count; i++)
        count += pl_result_timed(&view->results[i]);
    return count;
}

static void choose_records(lineup *devices, const pl_shown *shown, int count)
{
    devices->views = PL_NEW(const pl_record_view *, count);
    for (int i = 0; i < count; i++) {
        const pl_record_view *view = shown[i].view;
        int place = 0;
        while (place < devices->count && strcmp(devices->views[place]->device, view->device) != 0)
            place++;
        bool known = place < devices->count;
        if (timed_in(view) >= (known ? timed_in(devices->views[place]) : 1)) {
            devices->views[place] = view;
            devices->count += !known;
        }
    }
}

/* The reference runs on the host, so it says nothing about a device. */
static void choose_cases(lineup *devices)
{
    int64_t room = 0, count = 0;
    for (int i = 0; i < devices->count; i++)
        room += devices->views[i]->count;
    const pl_result **cases = devices->cases = PL_NEW(const pl_result *, room);
    for (int i = 0; i < devices->count; i++) {
        for (int64_t k = 0; k < devices->views[i]->count; k++) {
            const pl_result *result = &devices->views[i]->results[k];
            if (pl_result_timed(result) && !pl_result_is_reference(result))
                cases[count++] = result;
        }
    }
    qsort((void *)cases, (size_t)count, sizeof(pl_result *), pl_listing_order);
    for (int64_t i = 0; i < count; i++)
        if (i == 0 || strcmp(cases[i]->name, cases[i - 1]->name) != 0)
            cases[devices->case_count++] = cases[i];
}

static const char *host_of(const pl_record_view *view)
{
    return pl_json_get_text(json_object_get(view->context, "host"), "cpu");
}

static void write_machines(pl_page *page, const lineup *devices)
{
    static const char *const headings[] = {"device",   "memory", "bandwidth", "f64 rate",
                                           "f32 rate", "host",   "commit"};
    pl_text_table table = pl_table_start("lrrrrll", headings);
    bool same_host = true, same_code = true;
    for (int i = 0; i < devices->count; i++) {
        const pl_record_view *view = devices->views[i];
        same_host = same_host && strcmp(host_of(view), host_of(devices->views[0])) == 0;
        same_code = same_code && strcmp(view->commit, devices->views[0]->commit) == 0;
        pl_table_cell(&table, "%s", view->device);
        pl_table_bytes(
            &table, pl_json_get_number(json_object_get(view->context, "device"), "memory_bytes"));
        pl_table_number(&table, pl_view_limits(view, "f64").bandwidth / 1e9, " GB/s");
        pl_table_number(&table, pl_view_limits(view, "f64").flop_rate / 1e12, " TFLOP/s");
        pl_table_number(&table, pl_view_limits(view, "f32").flop_rate / 1e12, " TFLOP/s");
        pl_table_cell(&table, "%s", host_of(view));
        pl_table_cell(&table, "%.12s", view->commit);
    }
    pl_table_finish(&table, PL_HTML, page->file);
    if (!same_host)
        pl_page_text(page, "aside",
                     "The hosts differ. That shows in short cases, where launches count, and in "
                     "host-to-host times.");
    if (!same_code)
        pl_page_text(page, "aside",
                     "The commits differ, so the devices did not run the same code.");
}

/* The time of a device's fastest solver for the problem that these cases share. */
static double best_time(const pl_record_view *view, const pl_result **cases, int64_t count)
{
    double best = NAN;
    for (int64_t i = 0; i < count; i++) {
        const pl_result *result = pl_view_find(view, cases[i]->name);
        best = fmin(best, result ? result->time : NAN);
    }
    return best;
}

/* Of one operation in one precision. */
static void write_figures(pl_page *page, const lineup *devices, const pl_result **cases,
                          int64_t count)
{
    bool sized = cases[0]->size > 0;
    const char *x_label = sized ? "size" : "problem, in table order";
    pl_figure times = {.script = "time.gp", .x_label = x_label};
    pl_figure speeds = {.script = "speedup.gp", .x_label = x_label};
    for (int64_t first = 0, end = 0, place = 1; first < count; first = end, place++) {
        while (end < count && strcmp(cases[first]->problem, cases[end]->problem) == 0)
            end++;
        double x = sized ? cases[first]->size : (double)place;
        double baseline = best_time(devices->views[0], cases + first, end - first);
        for (int i = 0; i < devices->count; i++) {
            double time = best_time(devices->views[i], cases + first, end - first);
            pl_figure_add(&times, devices->views[i]->device, x, time);
            pl_figure_add(&speeds, devices->views[i]->device, x, baseline / time);
        }
    }
    pl_page_figure(page, &times, "%s: each device's fastest solver.", cases[0]->precision);
    pl_page_figure(page, &speeds, "%s: the baseline is %s.", cases[0]->precision,
                   devices->views[0]->device);
}

static void add_time(pl_text_table *table, const pl_result *result)
{
    if (!result)
        pl_table_cell(table, "not run");
    else if (pl_result_timed(result))
        pl_table_time(table, result->time);
    else if (strstr(result->reason, "too large") || strstr(result->reason, "memory"))
        pl_table_cell(table, "too large for it");
    else
        pl_table_cell(table, "%s",
                      result->status == PL_RESULT_PASS ? "not timed"
                                                       : pl_result_status_name(result->status));
}

enum { TIME, SPEED, SHARE, MEMORY, ENERGY, QUANTITIES };

static void add_quantity(pl_text_table *table, int quantity, const lineup *devices, int device,
                         const char *name)
{
    const pl_result *result = pl_view_find(devices->views[device], name);
    const pl_result *first = pl_view_find(devices->views[0], name);
    const json_t *row = result ? result->row : NULL;
    if (quantity == TIME)
        add_time(table, result);
    else if (quantity == SPEED)
        pl_table_number(table, result && first ? first->time / result->time : NAN, "×");
    else if (quantity == SHARE)
        pl_table_number(table, result ? 100 * pl_view_share(devices->views[device], result) : NAN,
                        "%");
    else if (quantity == MEMORY)
        pl_table_bytes(table, pl_json_get_number(row, "peak_memory"));
    else
        pl_table_number(table, 1e3 * pl_json_get_number(row, "energy"), " mJ");
}

static void write_table(pl_page *page, const lineup *devices, const pl_result **cases,
                        int64_t count)
{
    static const char *const names[] = {"time", "speed over the first", "of its limit", "memory",
                                        "energy"};
    int columns = QUANTITIES * devices->count; /* the case takes the place of the first speed */
    char *alignment = memset(PL_NEW(char, columns + 1), 'r', columns);
    alignment[0] = 'l';
    pl_text_table table = {.alignment = alignment};
    for (int64_t row = -1; row < count; row++) {
        pl_table_cell(&table, "%s", row < 0 ? "case" : cases[row]->name);
        for (int quantity = 0; quantity < QUANTITIES; quantity++) {
            for (int device = quantity == SPEED; device < devices->count; device++) {
                if (row < 0)
                    pl_table_cell(&table, "%s: %s", devices->views[device]->device,
                                  names[quantity]);
                else
                    add_quantity(&table, quantity, devices, device, cases[row]->name);
            }
        }
    }
    pl_page_table(page, "Cases side by side", &table);
    free(alignment);
}

/* Both precisions of one operation. */
static void write_operation(pl_page *page, const lineup *devices, const pl_result **cases,
                            int64_t count)
{
    pl_page_text(page, "h3", "%s", cases[0]->operation);
    fputs("<div class=\"figures\">\n", page->file);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pl_same_group(cases[first], cases[end]))
            end++;
        write_figures(page, devices, cases + first, end - first);
    }
    fputs("</div>\n", page->file);
    write_table(page, devices, cases, count);
}

void pl_page_devices(pl_page *page, const pl_shown *shown, int count)
{
    lineup devices = {0};
    choose_records(&devices, shown, count);
    if (devices.count > 1) {
        choose_cases(&devices);
        pl_page_section(page, "Device against device");
        write_machines(page, &devices);
    }
    const pl_result **cases = devices.cases;
    for (int64_t first = 0, end = 0; first < devices.case_count; first = end) {
        while (end < devices.case_count &&
               strcmp(cases[first]->operation, cases[end]->operation) == 0)
            end++;
        write_operation(page, &devices, cases + first, end - first);
    }
    free((void *)devices.cases);
    free((void *)devices.views);
}
