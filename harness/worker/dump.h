/* Saves what a task gives its solvers as Matrix Market files. */
#ifndef PL_HARNESS_DUMP_H
#define PL_HARNESS_DUMP_H

#include "harness/operation.h"

/* Writes NAME.mtx for each input array. A sparse problem adds A.mtx, and a scene its Jacobian and
 * residuals, J.mtx and r.mtx. */
bool pl_dump_task(const pl_task *task, const char *folder, pl_error *error);

#endif
