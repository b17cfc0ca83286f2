/* plumbline history: when each case's time changed, over a folder of records. */
#include "results/history.h"
#include "common/json.h"
#include "harness/commands/command.h"

static const char usage[] = "usage: plumbline history DIR [options]\n\n"
                            "Finds the steps and drifts in each case's time on each device, with "
                            "their commits. Exits with\n"
                            "1 if a slowdown is still in force and has not been accepted.";

typedef struct history_options {
    double threshold_percent;
    const char *accept, *reason;
    bool json, markdown;
} history_options;

static int present(const pl_history *history, const history_options *options)
{
    long long red = pl_history_red_count(history);
    if (options->json) {
        pl_json_print(pl_history_json(history));
    } else {
        pl_text_form form = options->markdown ? PL_MARKDOWN : PL_PLAIN_TEXT;
        pl_history_print(history, false, form, stdout);
        pl_history_print(history, true, form, stdout);
        printf("Records: %lld. Series: %lld. Changes: %lld. Slowdowns in force and not accepted: "
               "%lld.\n",
               (long long)history->record_count, (long long)history->series_count,
               (long long)history->shift_count, red);
    }
    return red && !options->accept ? PL_EXIT_FAILED : PL_EXIT_OK;
}

static int examine(char *folder, const history_options *options)
{
    pl_error error;
    pl_archive archive;
    pl_history *history = NULL;
    if (pl_archive_load(&archive, &folder, 1, &error))
        history = pl_history_create(&archive, options->threshold_percent / 100);
    bool ready = history && pl_history_read_accepted(history, folder, &error) &&
                 (!options->accept ||
                  pl_history_accept(history, folder, options->accept, options->reason, &error));
    int code = ready ? present(history, options) : (int)pl_complain(&error);
    pl_history_destroy(history);
    pl_archive_release(&archive);
    return code;
}

int pl_history_command(int argc, char **argv)
{
    history_options chosen = {.threshold_percent = 100 * PL_HISTORY_THRESHOLD, .reason = ""};
    const pl_option options[] = {
        {"threshold", PL_NUMBER, &chosen.threshold_percent, "PERCENT",
         "the least change that counts (1)"},
        {"accept", PL_TEXT, &chosen.accept, "CASE|COMMIT|all",
         "note these slowdowns in DIR/accepted.jsonl"},
        {"reason", PL_TEXT, &chosen.reason, "TEXT", "why they are accepted"},
        {"markdown", PL_FLAG, &chosen.markdown, NULL, "print Markdown"},
        {"json", PL_FLAG, &chosen.json, NULL, "print JSON"},
        {0},
    };
    pl_operands folders = pl_parse_options(argc, argv, usage, (const pl_option *[]){options, NULL});
    pl_error error;
    if (folders.count != 1)
        pl_raise(&error, PL_EXIT_USAGE, "history takes one folder of records");
    else if (!chosen.accept != !*chosen.reason)
        pl_raise(&error, PL_EXIT_USAGE, "--accept and --reason go together");
    else if (chosen.json && chosen.markdown)
        pl_raise(&error, PL_EXIT_USAGE, "choose one of --json and --markdown");
    else
        return examine(folders.items[0], &chosen);
    return pl_complain(&error);
}
