/* The plumbline program: picks the command. */
#include "common/memory.h"
#include "harness/commands/command.h"
#include "harness/machine.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help; /* NULL for a command that only the program itself uses */
} commands[] = {
    {"check", pl_check_command, "judge solvers against the CPU references"},
    {"bench", pl_bench_command, "check them, then time those that pass"},
    {"solve", pl_solve_command, "solve a matrix problem, a scene or a pose graph"},
    {"list", pl_list_command, "name the cases that a selection holds"},
    {"info", pl_info_command, "describe a problem file, or this machine"},
    {"compare", pl_compare_command, "find the changes between two records"},
    {"history", pl_history_command, "find when each case changed, over many records"},
    {"merge", pl_merge_command, "join the records of a run's shards"},
    {"report", pl_report_command, "turn records into an HTML report"},
    {"fetch", pl_fetch_command, "download public problems"},
    {"worker", pl_worker_command, NULL},
};

static void print_usage(FILE *out)
{
    fputs("usage: plumbline COMMAND [options]\n\n", out);
    for (int i = 0; i < PL_COUNT(commands); i++)
        if (commands[i].help)
            fprintf(out, "  %-9s%s\n", commands[i].name, commands[i].help);
    fputs("\n'plumbline COMMAND --help' lists a command's options.\n", out);
}

static int dispatch(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (int i = 0; i < PL_COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    if (strcmp(name, "help") == 0 && argc > 2)
        return dispatch(3, (char *[]){argv[0], argv[2], "--help", NULL});
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return PL_EXIT_OK;
    }
    if (strcmp(name, "--version") == 0) {
        printf("plumbline %s\n", pl_version());
        return PL_EXIT_OK;
    }
    if (*name)
        fprintf(stderr, "plumbline: unknown command '%s'\n", name);
    print_usage(stderr);
    return PL_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int code = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("plumbline: cannot write to standard output");
        return PL_EXIT_MACHINE;
    }
    return code;
}
