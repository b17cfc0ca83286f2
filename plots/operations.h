/* The part of the report that shows one record's figures and tables, operation by operation. */
#ifndef PL_PLOTS_OPERATIONS_H
#define PL_PLOTS_OPERATIONS_H

#include "results/view.h"

#include <stdio.h>

bool pl_report_operations(const pl_record_view *view, FILE *page, pl_error *error);

#endif
