/* Device against device: the same cases side by side, absolute times first. */
#include "common/json.h"
#include "common/memory.h"
#include "plots/fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *host_of(const pl_record_view *view)
{
    const json_t *host = json_object_get(view->context, "host");
    double cores = pl_json_get_number(host, "cores");
    return pl_format(cores > 0 ? "%s, %.0f cores" : "%s", pl_json_get_text(host, "cpu"), cores);
}

static void add_machine(pl_text_table *table, const pl_record_view *view, const char *host)
{
    pl_table_cell(table, "%s", view->device);
    pl_table_bytes(table,
                   pl_json_get_number(json_object_get(view->context, "device"), "memory_bytes"));
    pl_table_number(table, pl_view_limits(view, "f64").bandwidth / 1e9, " GB/s");
    pl_table_number(table, pl_view_limits(view, "f64").flop_rate / 1e12, " TFLOP/s");
    pl_table_number(table, pl_view_limits(view, "f32").flop_rate / 1e12, " TFLOP/s");
    pl_table_cell(table, "%s", host);
    pl_table_cell(table, "%.12s", view->commit);
}

/* A row for each record. */
static void write_machines(pl_page *page, const pl_fleet *fleet)
{
    static const char *const headings[] = {"device",   "memory", "bandwidth", "f64 rate",
                                           "f32 rate", "host",   "commit"};
    pl_text_table table = pl_table_start("lrrrrll", headings);
    const pl_record_view *first = fleet->members[0].views[0];
    char *first_host = host_of(first);
    bool same_host = true, same_code = true;
    for (int i = 0; i < fleet->count; i++) {
        for (int k = 0; k < fleet->members[i].view_count; k++) {
            const pl_record_view *view = fleet->members[i].views[k];
            char *host = host_of(view);
            same_host = same_host && strcmp(host, first_host) == 0;
            same_code = same_code && strcmp(view->commit, first->commit) == 0;
            add_machine(&table, view, host);
            free(host);
        }
    }
    free(first_host);
    pl_table_finish(&table, PL_HTML, page->file);
    if (!same_host)
        pl_page_text(page, "aside",
                     "The hosts differ. That shows in short cases, where launches count, and in "
                     "host-to-host times.");
    if (!same_code)
        pl_page_text(page, "aside",
                     "The commits differ, so the devices may not have run the same code.");
}

static double time_of(const pl_result *result)
{
    return result ? result->time : NAN;
}

static double millijoules_of(const pl_result *result)
{
    return result ? 1e3 * pl_json_get_number(result->row, "energy") : NAN;
}

/* For a table of one name, then numbers. */
static char *new_alignment(int numbers)
{
    char *alignment = memset(PL_NEW(char, numbers + 2), 'r', numbers + 1);
    alignment[0] = 'l';
    return alignment;
}

static bool all_timed(const pl_fleet *fleet, pl_cases problem)
{
    for (int i = 0; i < fleet->count; i++)
        if (!pl_member_fastest(&fleet->members[i], problem))
            return false;
    return true;
}

/* Over the problems that every device ran; NaN if there are none, or one lacks the quantity. */
static double mean_over_common(const pl_fleet *fleet, int device, pl_cases group,
                               double (*quantity)(const pl_result *))
{
    double total = 0, count = 0;
    while (group.count > 0) {
        pl_cases problem = pl_take_alike(&group, pl_same_problem);
        if (!all_timed(fleet, problem))
            continue;
        total += log(quantity(pl_member_fastest(&fleet->members[device], problem)));
        count++;
    }
    return count > 0 ? exp(total / count) : NAN;
}

static void write_overview(pl_page *page, const pl_fleet *fleet)
{
    static const char *const names[] = {"time", "speed over the first", "energy"};
    char *alignment = new_alignment(3 * fleet->count - 1);
    pl_text_table table = {.alignment = alignment};
    pl_table_cell(&table, "operation");
    for (int kind = 0; kind < PL_COUNT(names); kind++)
        for (int i = kind == 1; i < fleet->count; i++)
            pl_table_cell(&table, "%s: %s", fleet->members[i].name, names[kind]);
    for (pl_cases rest = fleet->cases; rest.count > 0;) {
        pl_cases group = pl_take_alike(&rest, pl_same_group);
        double first = mean_over_common(fleet, 0, group, time_of);
        if (isnan(first))
            continue;
        pl_table_cell(&table, "%s %s", group.items[0]->operation, group.items[0]->precision);
        for (int i = 0; i < fleet->count; i++)
            pl_table_time(&table, mean_over_common(fleet, i, group, time_of));
        for (int i = 1; i < fleet->count; i++)
            pl_table_number(&table, first / mean_over_common(fleet, i, group, time_of), "×");
        for (int i = 0; i < fleet->count; i++)
            pl_table_number(&table, mean_over_common(fleet, i, group, millijoules_of), " mJ");
    }
    pl_page_text(
        page, "p", "%s",
        pl_table_rows(&table)
            ? "Geometric means of each device's fastest solver, over the problems that all ran:"
            : "No problem was timed on every device.");
    pl_table_finish(&table, PL_HTML, page->file);
    free(alignment);
}

/* Of one operation in one precision. */
static void write_figures(pl_page *page, const pl_fleet *fleet, pl_cases group)
{
    const char *precision = group.items[0]->precision;
    bool sized = group.items[0]->size > 0;
    const char *x_label = sized ? "size" : "problem, in table order";
    const char **names = PL_NEW(const char *, fleet->count + 1);
    for (int i = 0; i < fleet->count; i++)
        names[i] = fleet->members[i].name;
    pl_figure times = {.script = "time.gp", .x_label = x_label, .regulars = names};
    pl_figure speeds = {.script = "speedup.gp", .x_label = x_label, .regulars = names};
    pl_figure energies = {.script = "energy.gp", .x_label = x_label, .regulars = names};
    double place = 0;
    while (group.count > 0) {
        pl_cases problem = pl_take_alike(&group, pl_same_problem);
        double x = sized ? problem.items[0]->size : ++place;
        double baseline = time_of(pl_member_fastest(&fleet->members[0], problem));
        for (int i = 0; i < fleet->count; i++) {
            const pl_result *fastest = pl_member_fastest(&fleet->members[i], problem);
            pl_figure_add(&times, names[i], x, time_of(fastest));
            pl_figure_add(&speeds, names[i], x, baseline / time_of(fastest));
            pl_figure_add(&energies, names[i], x, millijoules_of(fastest));
        }
    }
    pl_page_figure(page, &times, "%s: each device's fastest solver.", precision);
    pl_page_figure(page, &speeds, "%s: the baseline is %s.", precision, fleet->members[0].name);
    pl_page_figure(page, &energies, "%s: the energy of one run.", precision);
    free((void *)names);
}

/* A solver that also leaked or overran has failed, and that comes first. */
static bool is_too_large(const pl_result *result)
{
    return result->status != PL_RESULT_FAIL &&
           json_is_true(json_object_get(result->check, "too_large"));
}

static void add_time(pl_text_table *table, const pl_result *result)
{
    if (!result)
        pl_table_cell(table, "not run");
    else if (pl_result_timed(result))
        pl_table_time(table, result->time);
    else if (is_too_large(result))
        pl_table_cell(table, "too large for it");
    else
        pl_table_cell(table, "%s",
                      result->status == PL_RESULT_PASS ? "not timed"
                                                       : pl_result_status_name(result->status));
}

enum { TIME, SPEED, SHARE, MEMORY, ENERGY, QUANTITIES };

static void add_quantity(pl_text_table *table, int quantity, const pl_fleet *fleet, int device,
                         const char *name)
{
    const pl_record_view *view = pl_member_record(&fleet->members[device], name);
    const pl_result *result = pl_view_find(view, name);
    if (quantity == TIME)
        add_time(table, result);
    else if (quantity == SPEED)
        pl_table_number(table, time_of(pl_member_result(fleet->members, name)) / time_of(result),
                        "×");
    else if (quantity == SHARE)
        pl_table_number(table, result ? 100 * pl_view_share(view, result) : NAN, "%");
    else if (quantity == MEMORY)
        pl_table_bytes(table, result ? pl_json_get_number(result->row, "peak_memory") : NAN);
    else
        pl_table_number(table, millijoules_of(result), " mJ");
}

static void write_table(pl_page *page, const pl_fleet *fleet, pl_cases cases)
{
    static const char *const names[] = {"time", "speed over the first", "of its limit", "memory",
                                        "energy"};
    char *alignment = new_alignment(QUANTITIES * fleet->count - 1);
    pl_text_table table = {.alignment = alignment};
    for (int64_t row = -1; row < cases.count; row++) {
        pl_table_cell(&table, "%s", row < 0 ? "case" : cases.items[row]->name);
        for (int quantity = 0; quantity < QUANTITIES; quantity++) {
            for (int device = quantity == SPEED; device < fleet->count; device++) {
                if (row < 0)
                    pl_table_cell(&table, "%s: %s", fleet->members[device].name, names[quantity]);
                else
                    add_quantity(&table, quantity, fleet, device, cases.items[row]->name);
            }
        }
    }
    pl_page_table(page, "Cases side by side", &table);
    free(alignment);
}

static int devices_that_tried(const pl_fleet *fleet, pl_cases cases)
{
    int devices = 0;
    for (int i = 0; i < fleet->count; i++) {
        bool tried = false;
        for (int64_t k = 0; !tried && k < cases.count; k++)
            tried = pl_member_result(&fleet->members[i], cases.items[k]->name) != NULL;
        devices += tried;
    }
    return devices;
}

/* Both precisions of one operation, unless there is nothing to compare. */
static void write_operation(pl_page *page, const pl_fleet *fleet, pl_cases cases)
{
    if (devices_that_tried(fleet, cases) < 2)
        return;
    pl_page_text(page, "h3", "%s", cases.items[0]->operation);
    for (pl_cases rest = cases; rest.count > 0;) {
        fputs("<div class=\"figures\">\n", page->file);
        write_figures(page, fleet, pl_take_alike(&rest, pl_same_group));
        fputs("</div>\n", page->file);
    }
    write_table(page, fleet, cases);
}

void pl_page_devices(pl_page *page, const pl_shown *shown, int count)
{
    pl_fleet fleet = pl_fleet_gather(shown, count);
    if (fleet.count > 1) {
        pl_page_section(page, "Device against device");
        write_machines(page, &fleet);
        write_overview(page, &fleet);
        for (pl_cases rest = fleet.cases; rest.count > 0;)
            write_operation(page, &fleet, pl_take_alike(&rest, pl_same_operation));
    }
    pl_fleet_release(&fleet);
}
