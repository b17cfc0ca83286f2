/* Lists every case of the shown records as CSV. */
#include "plots/csv.h"

#include "common/json.h"
#include "common/memory.h"

#include <math.h>

static void add_row(pl_text_table *table, const pl_record_view *view, const pl_result *result)
{
    const pl_result *baseline = pl_view_baseline(view, result);
    const char *texts[] = {result->name,
                           view->device,
                           view->date,
                           view->commit,
                           pl_result_status_name(result->status),
                           result->reason,
                           baseline ? baseline->solver : ""};
    double numbers[] = {result->time,
                        baseline ? baseline->time / result->time : NAN,
                        result->size,
                        result->condition,
                        result->error,
                        pl_view_share(view, result),
                        pl_json_get_number(result->row, "host_to_host"),
                        pl_json_get_number(result->row, "peak_memory"),
                        pl_json_get_number(result->row, "energy")};
    for (int i = 0; i < PL_COUNT(texts); i++)
        pl_table_cell(table, "%s", texts[i]);
    for (int i = 0; i < PL_COUNT(numbers); i++)
        pl_table_cell(table, isfinite(numbers[i]) ? "%.9g" : "", numbers[i]);
}

void pl_write_results_csv(const pl_shown *shown, int count, FILE *out)
{
    static const char *const headings[] = {"name",
                                           "device",
                                           "date",
                                           "commit",
                                           "status",
                                           "reason",
                                           "baseline",
                                           "time_ms",
                                           "speedup",
                                           "size",
                                           "condition",
                                           "error_over_limit",
                                           "share_of_device_limit",
                                           "host_to_host_ms",
                                           "peak_bytes",
                                           "energy_joules"};
    pl_text_table table = pl_table_start("lllllllrrrrrrrrr", headings);
    for (int i = 0; i < count; i++)
        for (int64_t k = 0; k < shown[i].view->count; k++)
            add_row(&table, shown[i].view, &shown[i].view->results[k]);
    pl_table_finish(&table, PL_CSV, out);
}
