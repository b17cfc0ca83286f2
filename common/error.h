/* Errors of the harness, each with the exit code that it leads to. */
#ifndef PL_COMMON_ERROR_H
#define PL_COMMON_ERROR_H

#include <stdbool.h>

typedef enum pl_exit {
    PL_EXIT_OK = 0,
    PL_EXIT_FAILED = 1,  /* a failed check, a regression, or no solution */
    PL_EXIT_USAGE = 2,   /* bad usage or a bad input file */
    PL_EXIT_MACHINE = 3, /* no GPU, no gnuplot, a full disk */
} pl_exit;

typedef struct pl_error {
    pl_exit code;
    char message[1024];
} pl_error;

/* Fills the error and returns false, which is how functions that take one report failure. */
__attribute__((format(printf, 3, 4))) bool pl_raise(pl_error *error, pl_exit code,
                                                    const char *format, ...);

/* Puts "<place>: " in front of the message, and returns false. */
__attribute__((format(printf, 2, 3))) bool pl_locate(pl_error *error, const char *format, ...);

/* Prints the message to standard error, and returns its exit code. */
pl_exit pl_complain(const pl_error *error);

#endif
