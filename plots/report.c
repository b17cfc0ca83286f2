/* Lays out the report's page, with what is wrong first, and writes its files. */
#include "plots/report.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/output.h"
#include "plots/assets.h"
#include "plots/operations.h"
#include "results/context.h"
#include "results/table.h"

#include <math.h>
#include <stdlib.h>

static void write_verdict(const pl_archive *current, FILE *page)
{
    static const char *const headings[] = {"case", "device", "status", "reason"};
    pl_text_table table = pl_table_start("llll", headings);
    long long passed = 0, failed = 0, skipped = 0;
    for (int64_t i = 0; i < current->count; i++) {
        const pl_record_view *view = current->views[i];
        for (const pl_result *result = view->results; result < view->results + view->count;
             result++) {
            passed += result->status == PL_RESULT_PASS;
            skipped += result->status == PL_RESULT_SKIP;
            if (!pl_result_failed(result))
                continue;
            failed++;
            pl_table_cell(&table, "%s", result->name);
            pl_table_cell(&table, "%s", view->device);
            pl_table_cell(&table, "%s", pl_result_status_name(result->status));
            pl_table_cell(&table, "%s", result->reason);
        }
    }
    fprintf(page, "<p class=\"verdict %s\">%lld failed, %lld passed, %lld skipped.</p>\n",
            failed || !passed ? "bad" : "good", failed, passed, skipped);
    pl_table_finish(&table, PL_HTML, page);
}

static void write_context(const pl_record_view *view, FILE *page)
{
    static const char *const headings[] = {"setting", "value"};
    pl_text_table table = pl_table_start("ll", headings);
    json_t *settings = pl_context_settings(view), *value;
    const char *key;
    json_object_foreach (settings, key, value) {
        pl_table_cell(&table, "%s", key);
        pl_table_cell(&table, "%s", json_string_value(value));
    }
    json_decref(settings);
    fputs("<details><summary>Machine, libraries and selection</summary>\n", page);
    pl_table_finish(&table, PL_HTML, page);
    fputs("</details>\n", page);
}

static bool write_record(const pl_record_view *view, FILE *page, pl_error *error)
{
    const char *facts[] = {pl_json_get_text(view->context, "suite"), view->date, view->commit};
    fputs("<h2>", page);
    pl_write_text(*view->device ? view->device : "Unnamed device", PL_HTML, page);
    fputs("</h2>\n<p>", page);
    for (int i = 0; i < PL_COUNT(facts); i++) {
        pl_write_text(facts[i], PL_HTML, page);
        fputs(*facts[i] ? " &emsp; " : "", page);
    }
    fputs("</p>\n", page);
    write_context(view, page);
    return pl_report_operations(view, page, error);
}

static bool write_page(const pl_archive *current, FILE *page, pl_error *error)
{
    fprintf(page,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width\">\n"
            "<title>Plumbline report</title>\n<style>\n%s</style>\n</head>\n<body>\n"
            "<h1>Plumbline report</h1>\n",
            pl_embedded_text(pl_plot_assets, "report.css"));
    write_verdict(current, page);
    fputs(
        "<p>Times are medians, of cases that passed. The baseline of a speed-up is <b>bare</b> "
        "(NVIDIA's libraries without guards) where it was timed, else <b>vendor</b>, else the CPU "
        "<b>reference</b>. Every case is in <a href=\"results.csv\">results.csv</a>.</p>\n",
        page);
    for (int64_t i = 0; i < current->count; i++)
        if (!write_record(current->views[i], page, error))
            return false;
    fputs("</body>\n</html>\n", page);
    return true;
}

static void add_csv_number(pl_text_table *table, double value)
{
    if (isfinite(value))
        pl_table_cell(table, "%.9g", value);
    else
        pl_table_cell(table, "%s", "");
}

static void add_csv_row(pl_text_table *table, const pl_record_view *view, const pl_result *result)
{
    const pl_result *baseline = pl_view_baseline(view, result);
    const char *texts[] = {result->name,
                           view->device,
                           view->date,
                           view->commit,
                           pl_result_status_name(result->status),
                           result->reason,
                           baseline ? baseline->solver : ""};
    double numbers[] = {result->time,  baseline ? baseline->time / result->time : NAN,
                        result->size,  result->condition,
                        result->error, pl_json_get_number(result->row, "peak_memory")};
    for (int i = 0; i < PL_COUNT(texts); i++)
        pl_table_cell(table, "%s", texts[i]);
    for (int i = 0; i < PL_COUNT(numbers); i++)
        add_csv_number(table, numbers[i]);
}

static bool write_csv(const pl_archive *current, FILE *out, pl_error *error)
{
    (void)error;
    static const char *const headings[] = {
        "name",    "device",  "date", "commit",    "status",           "reason",     "baseline",
        "time_ms", "speedup", "size", "condition", "error_over_limit", "peak_memory"};
    pl_text_table table = pl_table_start("lllllllrrrrrr", headings);
    for (int64_t i = 0; i < current->count; i++)
        for (int64_t k = 0; k < current->views[i]->count; k++)
            add_csv_row(&table, current->views[i], &current->views[i]->results[k]);
    pl_table_finish(&table, PL_CSV, out);
    return true;
}

typedef bool file_writer(const pl_archive *current, FILE *out, pl_error *error);

static bool write_file(const pl_archive *current, const char *folder, const char *name,
                       file_writer *write, pl_error *error)
{
    char *path = pl_format("%s/%s", folder, name);
    pl_output output;
    bool opened = pl_output_open(&output, path, error);
    free(path);
    if (opened && write(current, output.file, error))
        return pl_output_commit(&output, error);
    pl_output_abandon(&output);
    return false;
}

bool pl_report_write(const pl_archive *archive, const char *folder, pl_error *error)
{
    pl_archive current = {.views = PL_NEW(pl_record_view *, archive->count)}; /* borrows them */
    for (int64_t i = 0; i < archive->count; i++)
        if (pl_archive_is_current(archive, i))
            current.views[current.count++] = archive->views[i];
    bool written = pl_make_folder(folder, error) &&
                   write_file(&current, folder, "index.html", write_page, error) &&
                   write_file(&current, folder, "results.csv", write_csv, error);
    free((void *)current.views);
    return written;
}
