/* The options that check, bench and list share. */
#include "harness/driver/selection.h"

#include <stdlib.h>

void pl_selection_options_bind(pl_selection_options *options, pl_option table[PL_SELECTION_OPTIONS])
{
    *options = (pl_selection_options){.worker = {.device = "cuda", .seed = 1}};
    pl_worker_options *worker = &options->worker;
    const pl_option bound[PL_SELECTION_OPTIONS] = {
        {"suite", PL_TEXT, &options->suite, "NAME|FILE",
         "smoke, conformance, nightly, large, or your own"},
        {"filter", PL_TEXT, &options->filter, "REGEX", "only cases whose name matches"},
        {"solver", PL_TEXT, &options->solvers, "NAME,...",
         "these solvers, instead of the device's and the plug-ins"},
        {"device", PL_TEXT, &worker->device, "cuda[:N]|cpu", "where to run (cuda)"},
        {"plugin", PL_TEXTS, &worker->plugins, "LIB.so", "add a solver; may be repeated"},
        {"seed", PL_INTEGER, &worker->seed, "N", "for generated problems and vectors (1)"},
        {"set", PL_TEXTS, &worker->settings, "KEY=VALUE", "a solver's own option; may be repeated"},
        {"allow-missing", PL_FLAG, &options->allow_missing, NULL,
         "skip the missing files of your own suite"},
    };
    memcpy(table, bound, sizeof bound);
}

void pl_selection_options_free(pl_selection_options *options)
{
    free((void *)options->worker.plugins.items);
    free((void *)options->worker.settings.items);
}
