/* What follows a run with failures: the search for smaller ones, and --dump. */
#ifndef PL_HARNESS_DIAGNOSIS_H
#define PL_HARNESS_DIAGNOSIS_H

#include "harness/driver/campaign.h"

/* Gives the first failures of each operation and solver the "smallest" problem of their family that
 * was found to fail too. With a folder, also saves the inputs of those that a summary explains. */
bool pl_diagnose(pl_campaign *campaign, const char *dump_folder, pl_error *error);

#endif
