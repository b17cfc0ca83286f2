/* What a sparse product's analysis costs, counted in products. */
#ifndef PL_RESULTS_REPAYMENT_H
#define PL_RESULTS_REPAYMENT_H

#include <jansson.h>

/* Gives the row of each sparse product that beats its baseline `repaid_after`: the number of
 * products that repay the longer analysis and the first values. */
void pl_note_repayments(json_t *record);

#endif
