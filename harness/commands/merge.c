/* plumbline merge: one record from those of a run's shards. */
#include "results/merge.h"
#include "common/memory.h"
#include "harness/commands/command.h"
#include "results/record.h"

#include <stdlib.h>

static const char usage[] = "usage: plumbline merge RUN.json... --out RUN.json\n\n"
                            "Joins the records of the shards of one run.";

static bool merge_files(pl_operands files, const char *out, pl_error *error)
{
    if (files.count == 0 || !out)
        return pl_raise(error, PL_EXIT_USAGE, "merge takes records, and --out RUN.json");
    pl_record_view **parts = PL_NEW(pl_record_view *, files.count);
    int loaded = 0;
    while (loaded < files.count && (parts[loaded] = pl_view_load(files.items[loaded], error)))
        loaded++;
    json_t *record = loaded == files.count ? pl_merge(parts, loaded, error) : NULL;
    bool saved = record && pl_record_save(record, out, error);
    json_decref(record);
    for (int i = 0; i < loaded; i++)
        pl_view_destroy(parts[i]);
    free((void *)parts);
    return saved;
}

int pl_merge_command(int argc, char **argv)
{
    const char *out = NULL;
    const pl_option options[] = {
        {"out", PL_TEXT, &out, "RUN.json", "the record to write"},
        {0},
    };
    pl_operands files = pl_parse_options(argc, argv, usage, (const pl_option *[]){options, NULL});
    pl_error error;
    return merge_files(files, out, &error) ? PL_EXIT_OK : (int)pl_complain(&error);
}
