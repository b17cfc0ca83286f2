/* Prints a run's times and speed-ups. */
#include "harness/driver/time_table.h"

#include "common/json.h"
#include "results/speedups.h"

#include <math.h>

static void add_row(pl_text_table *table, const pl_record_view *view, const pl_result *result)
{
    const pl_result *baseline = pl_view_baseline(view, result);
    bool compared = baseline && baseline != result;
    double steps = pl_json_get_number(result->row, "solver_iterations");
    pl_table_cell(table, "%s", result->name);
    pl_table_time(table, result->time);
    pl_table_cell(table, steps > 0 ? "%.0f" : "-", steps);
    pl_table_number(table, compared ? baseline->time / result->time : NAN, "×");
    pl_table_cell(table, "%s", compared ? baseline->solver : "");
}

void pl_print_times(const pl_record_view *view)
{
    static const char *const headings[] = {"case", "median", "steps", "speed-up", "over"};
    pl_text_table table = pl_table_start("lrrrl", headings);
    for (int64_t i = 0; i < view->count; i++)
        if (pl_result_timed(&view->results[i]))
            add_row(&table, view, &view->results[i]);
    pl_table_finish(&table, PL_PLAIN_TEXT, stdout);
    table = pl_speedup_table(view);
    pl_table_finish(&table, PL_PLAIN_TEXT, stdout);
}
