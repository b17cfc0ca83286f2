/* plumbline compare: what changed between two records. */
#include "results/compare.h"
#include "common/json.h"
#include "harness/commands/command.h"
#include "results/archive.h"

static const char usage[] =
    "usage: plumbline compare OLD.json|DIR NEW.json [options]\n\n"
    "Says what changed between two records, or two Google Benchmark files. Exits with 1 if a case\n"
    "is slower, newly fails or has vanished.";

typedef struct compare_options {
    double threshold_percent;
    bool json, markdown, changed_only;
} compare_options;

static int present(const pl_comparison *comparison, const compare_options *options)
{
    if (options->json) {
        pl_json_print(pl_comparison_json(comparison));
    } else {
        pl_text_form form = options->markdown ? PL_MARKDOWN : PL_PLAIN_TEXT;
        pl_comparison_print(comparison, !options->changed_only, form, stdout);
    }
    return pl_comparison_red(comparison) ? PL_EXIT_FAILED : PL_EXIT_OK;
}

static int compare_files(char *const *paths, const compare_options *options)
{
    pl_error error;
    pl_record_view *new = pl_view_load(paths[1], &error);
    pl_record_view *old = new ? pl_load_baseline(paths[0], new, &error) : NULL;
    pl_comparison *comparison =
        old ? pl_compare(old, new, options->threshold_percent / 100, &error) : NULL;
    int code = comparison ? present(comparison, options) : (int)pl_complain(&error);
    pl_comparison_destroy(comparison);
    pl_view_destroy(new);
    pl_view_destroy(old);
    return code;
}

int pl_compare_command(int argc, char **argv)
{
    compare_options chosen = {.threshold_percent = 100 * PL_DEFAULT_THRESHOLD};
    const pl_option options[] = {
        {"threshold", PL_NUMBER, &chosen.threshold_percent, "PERCENT",
         "the least change of time that counts (default 2)"},
        {"changed", PL_FLAG, &chosen.changed_only, NULL, "leave unchanged cases out of the table"},
        {"markdown", PL_FLAG, &chosen.markdown, NULL, "print Markdown, for a pull request"},
        {"json", PL_FLAG, &chosen.json, NULL, "print JSON"},
        {0},
    };
    pl_operands files = pl_parse_options(argc, argv, usage, (const pl_option *[]){options, NULL});
    pl_error error;
    if (files.count != 2)
        pl_raise(&error, PL_EXIT_USAGE, "compare takes two records: OLD.json NEW.json");
    else if (chosen.json && chosen.markdown)
        pl_raise(&error, PL_EXIT_USAGE, "choose one of --json and --markdown");
    else
        return compare_files(files.items, &chosen);
    return pl_complain(&error);
}
