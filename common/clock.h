/* The wall clock. */
#ifndef PL_COMMON_CLOCK_H
#define PL_COMMON_CLOCK_H

#include <time.h>

/* Seconds from an arbitrary start; never goes back. */
static inline double pl_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
