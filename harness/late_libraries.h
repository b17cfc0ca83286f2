/* cuBLAS, cuSOLVER and cuSPARSE take ten times as long to load as all the rest of the program, and
 * a gigabyte of address space. So it loads them only when it selects a GPU. */
#ifndef PL_HARNESS_LATE_LIBRARIES_H
#define PL_HARNESS_LATE_LIBRARIES_H

#include "common/error.h"

#include <stddef.h>

/* The program defines each function of theirs that it calls, as a jump through `*address`. */
typedef struct pl_late_function {
    const char *library, *name;
    void **address;
} pl_late_function;

/* Written by cmake/LateLibraries.cmake, and ended by a NULL name. */
extern const pl_late_function pl_late_functions[];

/* Must precede any call of those functions. */
bool pl_load_late_libraries(pl_error *error);

#endif
