/* Picks the records that the report shows, lays out its page, and writes its files. */
#include "plots/report.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/output.h"
#include "plots/assets.h"
#include "plots/csv.h"
#include "results/context.h"
#include "results/speedups.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_TITLED_FILTER = 40 };

/* Tells a record from the others of its device. */
static char *title_of(const pl_record_view *view)
{
    const char *suite = pl_json_get_text(view->context, "suite");
    bool several = json_object_get(json_object_get(view->context, "mixed"), "filter");
    const char *filter = several ? "" : pl_json_get_text(view->context, "filter");
    if (strlen(filter) > LONGEST_TITLED_FILTER)
        filter = "filtered";
    return pl_format("%s%s%s%s%s", *view->device ? view->device : "Unnamed device",
                     *suite ? ": " : "", suite, *filter ? ", " : "", filter);
}

static void write_speedups(pl_page *page, const pl_shown *shown, int count)
{
    int written = 0;
    for (int i = 0; i < count; i++) {
        pl_text_table table = pl_speedup_table(shown[i].view);
        char *title = title_of(shown[i].view);
        if (pl_table_rows(&table) && written++ == 0)
            pl_page_section(page, "Speed-ups");
        if (pl_table_rows(&table))
            pl_page_text(page, "h3", "%s", title);
        pl_table_finish(&table, PL_HTML, page->file);
        free(title);
    }
}

static void write_context(pl_page *page, const pl_record_view *view)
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
    pl_page_table(page, "Machine, libraries and selection", &table);
}

static void write_record(pl_page *page, const pl_record_view *view)
{
    char *title = title_of(view);
    pl_page_section(page, "%s", title);
    free(title);
    pl_page_text(page, "p", "%s%s%s", view->date, *view->commit ? ", commit " : "", view->commit);
    write_context(page, view);
    pl_page_operations(page, view);
}

static bool write_page(FILE *out, const pl_shown *shown, int count, const pl_history *history,
                       pl_error *error)
{
    pl_text_stream body; /* held back until the contents, which come before it, are complete */
    pl_text_open(&body);
    pl_page page = {.file = body.file, .contents = out};
    fputs(pl_embedded_text(pl_plot_assets, "head.html"), out);
    fputs("<nav>\n", out);
    pl_page_findings(&page, shown, count, history);
    write_speedups(&page, shown, count);
    pl_page_devices(&page, shown, count);
    pl_page_history(&page, history);
    for (int timed = 1; timed >= 0; timed--)
        for (int i = 0; i < count; i++)
            if (pl_view_has_times(shown[i].view) == timed)
                write_record(&page, shown[i].view);
    char *text = pl_text_close(&body);
    fprintf(out, "</nav>\n%s%s", text, pl_embedded_text(pl_plot_assets, "foot.html"));
    free(text);
    *error = page.error;
    return page.error.code == PL_EXIT_OK;
}

static bool open_in(pl_output *output, const char *folder, const char *name, pl_error *error)
{
    char *path = pl_format("%s/%s", folder, name);
    bool opened = pl_output_open(output, path, error);
    free(path);
    return opened;
}

static bool write_files(const pl_shown *shown, int count, const pl_history *history,
                        const char *folder, pl_error *error)
{
    pl_output output;
    if (!pl_make_folder(folder, error) || !open_in(&output, folder, "index.html", error))
        return false;
    if (!write_page(output.file, shown, count, history, error)) {
        pl_output_abandon(&output);
        return false;
    }
    if (!pl_output_commit(&output, error) || !open_in(&output, folder, "results.csv", error))
        return false;
    pl_write_results_csv(shown, count, output.file);
    return pl_output_commit(&output, error);
}

static bool load_shown(pl_shown *shown, const pl_archive *archive, int64_t place, pl_error *error)
{
    const pl_archived *previous = pl_archive_previous(archive, place);
    shown->view = pl_view_load(archive->records[place].head->source, error);
    if (shown->view && previous)
        shown->previous = pl_view_load(previous->head->source, error);
    return shown->view && (shown->previous || !previous);
}

bool pl_report_write(const pl_archive *archive, const pl_history *history, const char *folder,
                     pl_error *error)
{
    pl_shown *shown = PL_NEW(pl_shown, archive->count);
    int count = 0;
    bool written = true;
    for (int64_t i = 0; written && i < archive->count; i++)
        if (pl_archive_is_current(archive, i))
            written = load_shown(&shown[count++], archive, i, error);
    written = written && write_files(shown, count, history, folder, error);
    for (int i = 0; i < count; i++) {
        pl_view_destroy(shown[i].view);
        pl_view_destroy(shown[i].previous);
    }
    free(shown);
    return written;
}
