/* Command-line options from tables, on getopt_long. */
#include "common/memory.h"
#include "harness/commands/command.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_OPTIONS = 48, FIRST_CODE = 256, HELP_COLUMN = 26 };

static void print_help(const char *usage, const pl_option *const *options, int count)
{
    printf("%s\n\n", usage);
    for (int i = 0; i < count; i++) {
        const pl_option *option = options[i];
        int width =
            printf("  --%s %s", option->name, option->placeholder ? option->placeholder : "");
        printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", option->help);
    }
}

/* False if the argument is not of the option's kind. */
static bool store(const pl_option *option, const char *argument)
{
    char *end = NULL;
    errno = 0;
    switch (option->kind) {
    case PL_FLAG:
        *(bool *)option->target = true;
        return true;
    case PL_TEXT:
        *(const char **)option->target = argument;
        return true;
    case PL_TEXTS: {
        pl_texts *texts = option->target;
        PL_RESERVE(texts->items, texts->capacity, texts->count + 2);
        texts->items[texts->count++] = argument;
        texts->items[texts->count] = NULL;
        return true;
    }
    case PL_NUMBER: {
        double value = *(double *)option->target = strtod(argument, &end);
        return end != argument && !*end && isfinite(value) && value >= 0;
    }
    case PL_INTEGER: {
        int64_t value = *(int64_t *)option->target = strtoll(argument, &end, 10);
        return end != argument && !*end && errno == 0 && value >= 0;
    }
    }
    return false;
}

_Noreturn static void refuse(const char *command, const pl_error *error)
{
    pl_complain(error);
    fprintf(stderr, "'plumbline %s --help' lists the options.\n", command);
    _Exit(PL_EXIT_USAGE);
}

static void explain_unknown(int code, const char *word, pl_error *error)
{
    if (code == ':')
        pl_raise(error, PL_EXIT_USAGE, "option '%s' needs a value", word);
    else if (optopt >= FIRST_CODE)
        pl_raise(error, PL_EXIT_USAGE, "option '%s' takes no value", word);
    else if (optopt)
        pl_raise(error, PL_EXIT_USAGE, "unknown option '-%c'", optopt);
    else
        pl_raise(error, PL_EXIT_USAGE, "unknown option '%s'", word);
}

pl_operands pl_parse_options(int argc, char **argv, const char *usage,
                             const pl_option *const *tables)
{
    const pl_option *options[MAX_OPTIONS];
    struct option names[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    int count = 0;
    for (; *tables; tables++)
        for (const pl_option *option = *tables; option->name && count < MAX_OPTIONS; option++) {
            int argument = option->kind == PL_FLAG ? no_argument : required_argument;
            names[count + 1] = (struct option){option->name, argument, NULL, FIRST_CODE + count};
            options[count++] = option;
        }

    pl_error error;
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, ":h", names, NULL)) != -1;) {
        if (code == 'h') {
            print_help(usage, options, count);
            _Exit(fflush(stdout) == 0 ? PL_EXIT_OK : PL_EXIT_MACHINE);
        }
        if (code < FIRST_CODE || code >= FIRST_CODE + count) {
            explain_unknown(code, argv[optind - 1], &error);
            refuse(argv[0], &error);
        }
        const pl_option *option = options[code - FIRST_CODE];
        if (!store(option, optarg)) {
            pl_raise(&error, PL_EXIT_USAGE, "--%s: '%s' is not a %snumber of 0 or more",
                     option->name, optarg, option->kind == PL_INTEGER ? "whole " : "");
            refuse(argv[0], &error);
        }
    }
    return (pl_operands){argv + optind, argc - optind};
}
