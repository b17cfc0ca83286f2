/* Classifies decided cases, and explains failures. */
#include "harness/driver/outcome.h"

#include "common/json.h"
#include "common/memory.h"

#include <errno.h>
#include <stdlib.h>

static const char plain_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/";

pl_standing pl_standing_of(const pl_case *judged)
{
    if (!judged->verdict)
        return PL_NOT_RUN;
    if (pl_verdict_is(judged->verdict, "pass"))
        return PL_PASSED;
    if (pl_verdict_is(judged->verdict, "skip"))
        return PL_SKIPPED;
    return json_object_get(judged->verdict, "expected") ? PL_FAILED_AS_EXPECTED : PL_FAILED;
}

/* Writes `before`, then the word so that a shell reads it as one. */
static void write_word(FILE *file, const char *before, const char *word)
{
    bool plain = word[0] != '\0' && word[strspn(word, plain_characters)] == '\0';
    fprintf(file, "%s%s", before, plain ? "" : "'");
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", file);
        else
            fputc(*word, file);
    fputs(plain ? "" : "'", file);
}

static void write_replay(FILE *file, const pl_selection *selection, const pl_group *group,
                         const pl_case *replayed, const char *problem)
{
    const pl_worker_options *options = &selection->options->worker;
    char *name = pl_case_name(selection, group, replayed->solver, problem);
    write_word(file, "", program_invocation_name);
    write_word(file, " check ", name);
    free(name);
    if (strcmp(options->device, "cuda") != 0)
        write_word(file, " --device ", options->device);
    fprintf(file, " --seed %lld", (long long)options->seed);
    for (int64_t i = 0; i < options->plugins.count; i++)
        write_word(file, " --plugin ", options->plugins.items[i]);
    for (int64_t i = 0; i < options->settings.count; i++)
        write_word(file, " --set ", options->settings.items[i]);
    fputc('\n', file);
}

/* The reason names the first already. */
static void write_other_measures(FILE *file, const char *indent, const pl_verdict *verdict)
{
    const char *reason = pl_json_get_text(verdict, "reason");
    const char *name;
    json_t *measure;
    json_object_foreach (json_object_get(verdict, "metrics"), name, measure) {
        double value = pl_json_get_number(measure, "value");
        double limit = pl_json_get_number(measure, "limit");
        const char *where = pl_json_get_text(measure, "where");
        if (!(value <= limit) && strncmp(reason, name, strlen(name)) != 0)
            fprintf(file, "%s%s is %.4g, over its limit of %.4g%s%s\n", indent, name, value, limit,
                    *where ? "; worst at " : "", where);
    }
}

void pl_explain_failure(FILE *file, const char *indent, const pl_selection *selection,
                        const pl_group *group, const pl_case *failed)
{
    fprintf(file, "%s%s\n", indent, pl_json_get_text(failed->verdict, "reason"));
    write_other_measures(file, indent, failed->verdict);
    char *problem = pl_spec_format(&group->spec);
    const char *smallest = pl_json_get_text(failed->verdict, "smallest");
    fprintf(file, "%sreplay:   ", indent);
    write_replay(file, selection, group, failed, problem);
    if (strcmp(smallest, problem) == 0) {
        fprintf(file, "%ssmallest: this one; the smaller sizes that were tried pass\n", indent);
    } else if (*smallest) {
        fprintf(file, "%ssmallest: ", indent);
        write_replay(file, selection, group, failed, smallest);
    }
    if (failed->dump)
        fprintf(file, "%ssaved in: %s\n", indent, failed->dump);
    free(problem);
}
