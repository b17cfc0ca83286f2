/* plumbline fetch: downloads public problems. */
#include "problems/fetch/fetch.h"
#include "harness/commands/command.h"
#include "harness/driver/progress.h"
#include "problems/problem.h"
#include "problems/suite.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: plumbline fetch NAME... | --suite NAME | --list\n\n"
    "Downloads public problems into $PLUMBLINE_DATA, else ~/.cache/plumbline, and prints their\n"
    "paths. A NAME is one that --list shows, or Group/name for any SuiteSparse matrix.";

static volatile sig_atomic_t interruption;

typedef struct transfer {
    pl_progress progress;
    const char *name;
} transfer;

static void on_signal(int number)
{
    interruption = number;
}

static bool show_transfer(void *data, int64_t bytes, int64_t total)
{
    transfer *shown = data;
    char label[128];
    snprintf(label, sizeof label, "kB of %s", shown->name);
    if (bytes > 0)
        pl_progress_show(&shown->progress, bytes / 1000, 1 + (total > 0 ? total : bytes) / 1000,
                         label);
    return !interruption;
}

static bool want_suite(pl_catalogue *catalogue, const char *name, pl_error *error)
{
    pl_suite suite = {0};
    bool done = pl_suite_load(name, &suite, error);
    for (int64_t i = 0; done && i < suite.count; i++) {
        const pl_spec *spec = &suite.entries[i].spec;
        if (!spec->is_file || pl_catalogue_want_path(catalogue, spec->source))
            continue;
        char *place = pl_problem_locate(spec->source);
        done =
            place || pl_raise(error, PL_EXIT_USAGE, "%s: %s is missing, and not in the catalogue",
                              suite.entries[i].origin, spec->source);
        free(place);
    }
    pl_suite_free(&suite);
    return done;
}

static bool want(pl_catalogue *catalogue, pl_operands names, const char *suite, pl_error *error)
{
    if (names.count == 0 && !suite)
        return pl_raise(error, PL_EXIT_USAGE,
                        "name a problem or a --suite; --list shows the names");
    for (int i = 0; i < names.count; i++)
        if (!pl_catalogue_want(catalogue, names.items[i]))
            return pl_raise(error, PL_EXIT_USAGE,
                            "there is no problem '%s'; 'plumbline fetch --list' shows the names, "
                            "and other SuiteSparse matrices are written Group/name",
                            names.items[i]);
    return !suite || want_suite(catalogue, suite, error);
}

static void print_list(const pl_catalogue *catalogue)
{
    for (int64_t i = 0; i < catalogue->count; i++) {
        const pl_remote_file *file = &catalogue->files[i];
        char *place = pl_problem_locate(file->problem);
        if (pl_completes_problem(catalogue, i))
            printf("%-26s %-8s %s\n", file->name, place ? "present" : "-", file->url);
        free(place);
    }
}

static void print_place(const pl_remote_file *file)
{
    char *place = pl_problem_locate(file->problem);
    if (place)
        puts(place);
    fflush(stdout);
    free(place);
}

/* One failure does not keep the other problems from being fetched. */
static pl_exit fetch_wanted(const pl_catalogue *catalogue, const char *mirror)
{
    pl_exit code = PL_EXIT_OK;
    const char *failed = "";
    for (int64_t i = 0; i < catalogue->count && !interruption; i++) {
        const pl_remote_file *file = &catalogue->files[i];
        if (!file->wanted || strcmp(file->name, failed) == 0)
            continue;
        pl_error error;
        transfer shown = {pl_progress_start(), file->name};
        bool fetched = pl_fetch(file, mirror, (pl_download_watcher){show_transfer, &shown}, &error);
        pl_progress_clear(&shown.progress);
        if (!fetched) {
            code = pl_complain(&error);
            failed = file->name;
        } else if (pl_completes_problem(catalogue, i)) {
            print_place(file);
        }
    }
    return code;
}

int pl_fetch_command(int argc, char **argv)
{
    const char *suite = NULL, *mirror = getenv("PLUMBLINE_MIRROR");
    bool list = false;
    const pl_option options[] = {
        {"suite", PL_TEXT, &suite, "NAME|FILE", "the real problems of a suite"},
        {"mirror", PL_TEXT, &mirror, "URL", "a served copy of that folder ($PLUMBLINE_MIRROR)"},
        {"list", PL_FLAG, &list, NULL, "show the catalogue"},
        {0},
    };
    pl_operands names = pl_parse_options(argc, argv, usage, (const pl_option *[]){options, NULL});

    /* An interrupted download is wound up, so that it leaves no temporary file. */
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    pl_catalogue catalogue = pl_catalogue_load();
    pl_error error;
    pl_exit code = PL_EXIT_OK;
    if (list)
        print_list(&catalogue);
    else if (want(&catalogue, names, suite, &error))
        code = fetch_wanted(&catalogue, mirror && *mirror ? mirror : NULL);
    else
        code = pl_complain(&error);
    pl_catalogue_free(&catalogue);
    if (interruption) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
    return (int)code;
}
