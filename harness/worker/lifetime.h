/* Checks that take more than one plan: several sizes, too little memory, and slow leaks. */
#ifndef PL_HARNESS_LIFETIME_H
#define PL_HARNESS_LIFETIME_H

#include "harness/worker/trial.h"

/* pl_conform, together with what the spec's before=sizes, room=short and leaks=check ask for. */
void pl_conform_over_lifetime(const pl_prepared *prepared, pl_seat *seat, bool once,
                              pl_verdict *verdict);

#endif
