/* plumbline list: names the cases of a selection, or what problems and parameters there are. */
#include "harness/driver/selection.h"
#include "harness/worker/conform.h"
#include "problems/generate.h"

static const char usage[] = "usage: plumbline list [PROBLEM...] [options]\n\n"
                            "Prints the name of each case that check would run. Needs no GPU.";

static void print_parameters(const char *owner, const char *help, const pl_parameter *parameters)
{
    printf("%s: %s\n", owner, help);
    for (const pl_parameter *parameter = parameters; parameter && parameter->key; parameter++) {
        bool numbers = parameter->min < parameter->max;
        printf("  %s=%s%s%s\n      %s\n", parameter->key, numbers ? "NUMBER" : "",
               numbers && parameter->words ? "|" : "", parameter->words ? parameter->words : "",
               parameter->help);
    }
    putchar('\n');
}

static void print_vocabulary(void)
{
    for (const pl_family *const *family = pl_families; *family; family++)
        print_parameters((*family)->name, (*family)->help, (*family)->parameters);
    for (const pl_operation *const *operation = pl_operations; *operation; operation++)
        print_parameters((*operation)->name, "an operation", (*operation)->parameters);
    print_parameters("any", "with every operation", pl_trial_parameters);
}

static pl_exit print_cases(const pl_selection_options *options)
{
    pl_error error;
    pl_selection selection = {0};
    pl_link *link = pl_link_start(&options->worker, &error);
    bool selected = link && pl_select(&selection, options, PL_TO_LIST, link, &error);
    for (int64_t g = 0; selected && g < selection.count; g++)
        for (int i = 0; i < selection.groups[g].count; i++)
            puts(selection.groups[g].cases[i].name);
    pl_link_stop(link);
    pl_selection_free(&selection);
    return selected ? PL_EXIT_OK : pl_complain(&error);
}

int pl_list_command(int argc, char **argv)
{
    pl_selection_options options;
    pl_option selection[PL_SELECTION_OPTIONS];
    pl_selection_options_bind(&options, selection);
    bool vocabulary = false;
    const pl_option own[] = {
        {"parameters", PL_FLAG, &vocabulary, NULL,
         "list the generators and all parameters instead"},
        {0},
    };
    options.problems =
        pl_parse_options(argc, argv, usage, (const pl_option *[]){selection, own, NULL});
    pl_exit code = PL_EXIT_OK;
    if (vocabulary)
        print_vocabulary();
    else
        code = print_cases(&options);
    pl_selection_options_free(&options);
    return (int)code;
}
