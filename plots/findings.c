/* The top of the report: what is wrong, and what changed since the previous run. */
#include "common/memory.h"
#include "plots/page.h"
#include "results/compare.h"

#include <math.h>
#include <stdlib.h>

typedef struct tally {
    long long failed, expected, passed, skipped, slower, vanished;
} tally;

static void list_failures(const pl_record_view *view, pl_text_table *table, tally *found)
{
    for (const pl_result *result = view->results; result < view->results + view->count; result++) {
        found->passed += result->status == PL_RESULT_PASS;
        found->skipped += result->status == PL_RESULT_SKIP;
        if (!pl_result_failed(result))
            continue;
        found->failed += pl_result_red(result);
        found->expected += !pl_result_red(result);
        pl_table_cell(table, "%s", result->name);
        pl_table_cell(table, "%s", view->device);
        pl_table_cell(table, "%s%s", pl_result_status_name(result->status),
                      pl_result_red(result) ? "" : ", as expected");
        pl_table_cell(table, "%s", result->reason);
    }
}

static void write_comparison(pl_page *page, const pl_shown *shown, double threshold, tally *found)
{
    pl_error nothing_in_common;
    pl_comparison *comparison =
        pl_compare(shown->previous, shown->view, threshold, &nothing_in_common);
    if (!comparison)
        return;
    found->slower += comparison->count_of[PL_SLOWER];
    found->vanished += comparison->count_of[PL_VANISHED];
    pl_page_text(page, "h3", "%s: since the run of %s", shown->view->device, shown->previous->date);
    pl_comparison_print(comparison, false, PL_HTML, page->file);
    pl_comparison_destroy(comparison);
}

static void write_verdict(pl_page *page, tally found, long long lasting)
{
    bool bad = found.failed || !found.passed || found.slower || found.vanished || lasting;
    fprintf(page->file, "<p class=\"verdict %s\">%lld failed, %lld passed, %lld skipped.",
            bad ? "bad" : "good", found.failed, found.passed, found.skipped);
    if (found.expected)
        fprintf(page->file, " Known failures: %lld.", found.expected);
    if (found.slower || found.vanished)
        fprintf(page->file, " Since the previous run: %lld slower, %lld vanished.", found.slower,
                found.vanished);
    if (lasting)
        fprintf(page->file, " Lasting slowdowns: %lld.", lasting);
    fputs("</p>\n", page->file);
}

void pl_page_findings(pl_page *page, const pl_shown *shown, int count, const pl_history *history)
{
    static const char *const headings[] = {"case", "device", "status", "reason"};
    pl_text_table failures = pl_table_start("llll", headings);
    tally found = {0};
    pl_text_stream changes; /* they are counted before they are shown */
    pl_text_open(&changes);
    for (int i = 0; i < count; i++) {
        list_failures(shown[i].view, &failures, &found);
        if (shown[i].previous)
            write_comparison(&(pl_page){.file = changes.file}, &shown[i],
                             fmax(history->threshold, PL_DEFAULT_THRESHOLD), &found);
    }

    long long lasting = pl_history_red_count(history);
    write_verdict(page, found, lasting);
    if (found.failed || found.expected)
        pl_page_table(page, "Failures", &failures);
    else
        pl_table_finish(&failures, PL_HTML, page->file);
    if (lasting)
        pl_page_text(page, "h3", "Lasting slowdowns");
    pl_history_print(history, true, PL_HTML, page->file);
    char *text = pl_text_close(&changes);
    fputs(text, page->file);
    free(text);
}
