/* What a worker's environment must hold for the CPU libraries to run at their real speed. */
#ifndef PL_HARNESS_ENVIRONMENT_H
#define PL_HARNESS_ENVIRONMENT_H

/* The libraries read these variables as they load, so this only affects processes started later.
 * A variable that the user has set is left alone. */
void pl_tune_environment(void);

#endif
