/* plumbline report: an HTML page of figures and tables from records. */
#include "plots/report.h"
#include "harness/commands/command.h"

#include <stdio.h>

static const char usage[] = "usage: plumbline report RUN.json|DIR... --out DIR\n\n"
                            "Writes index.html, a page that works offline, and results.csv.";

static bool write_report(pl_operands paths, const char *folder, double threshold, pl_error *error)
{
    pl_archive archive;
    bool going = pl_archive_load(&archive, paths.items, paths.count, error);
    pl_history *history = going ? pl_history_create(&archive, threshold) : NULL;
    for (int i = 0; going && i < paths.count; i++)
        going = pl_history_read_accepted(history, paths.items[i], error);
    going = going && pl_report_write(&archive, history, folder, error);
    pl_history_destroy(history);
    pl_archive_release(&archive);
    return going;
}

int pl_report_command(int argc, char **argv)
{
    const char *folder = NULL;
    double threshold_percent = 100 * PL_HISTORY_THRESHOLD;
    const pl_option options[] = {
        {"out", PL_TEXT, &folder, "DIR", "the folder to write to"},
        {"threshold", PL_NUMBER, &threshold_percent, "PERCENT",
         "the least change that counts (1; between two runs, at least 2)"},
        {0},
    };
    pl_operands paths = pl_parse_options(argc, argv, usage, (const pl_option *[]){options, NULL});
    pl_error error;
    if (!folder) {
        pl_raise(&error, PL_EXIT_USAGE, "report needs --out DIR, the folder to write to");
        return pl_complain(&error);
    }
    if (!write_report(paths, folder, threshold_percent / 100, &error))
        return pl_complain(&error);
    printf("%s/index.html\n", folder);
    return PL_EXIT_OK;
}
