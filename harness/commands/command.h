/* The commands. Each gets its own name as argv[0], and returns the exit code. */
#ifndef PL_HARNESS_COMMAND_H
#define PL_HARNESS_COMMAND_H

#include "common/error.h"

#include <stdint.h>

typedef enum pl_option_kind {
    PL_FLAG,    /* target is a bool */
    PL_TEXT,    /* a const char * */
    PL_TEXTS,   /* a pl_texts; the option may be repeated */
    PL_NUMBER,  /* a double, finite and not negative */
    PL_INTEGER, /* an int64_t, not negative */
} pl_option_kind;

/* Strings borrowed from argv. items is NULL or ends with NULL; free it. */
typedef struct pl_texts {
    const char **items;
    int64_t count, capacity;
} pl_texts;

/* Tables of these end with a NULL name. */
typedef struct pl_option {
    const char *name; /* without the dashes */
    pl_option_kind kind;
    void *target;
    const char *placeholder, *help;
} pl_option;

/* What follows a command's options, such as its files. */
typedef struct pl_operands {
    char **items;
    int count;
} pl_operands;

/* Parses the options of the tables, a list that ends with NULL. --help prints `usage` and the
 * options, and exits with 0; a bad option exits with 2. */
pl_operands pl_parse_options(int argc, char **argv, const char *usage,
                             const pl_option *const *tables);

int pl_check_command(int argc, char **argv);
int pl_bench_command(int argc, char **argv);
int pl_solve_command(int argc, char **argv);
int pl_list_command(int argc, char **argv);
int pl_info_command(int argc, char **argv);
int pl_compare_command(int argc, char **argv);
int pl_history_command(int argc, char **argv);
int pl_merge_command(int argc, char **argv);
int pl_report_command(int argc, char **argv);
int pl_fetch_command(int argc, char **argv);
int pl_worker_command(int argc, char **argv);

#endif
