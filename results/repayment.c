/* Works out after how many products an analysis has repaid itself. */
#include "results/repayment.h"

#include "common/json.h"
#include "results/view.h"

#include <math.h>
#include <string.h>

static double preparation(const pl_result *result)
{
    const json_t *phases = json_object_get(result->row, "phases");
    return pl_json_get_number(phases, "structure") + pl_json_get_number(phases, "values");
}

void pl_note_repayments(json_t *record)
{
    pl_error ignored; /* whoever reads the record next says what is wrong with it */
    pl_record_view *view = pl_view_create(record, "", &ignored);
    for (int64_t i = 0; view && i < view->count; i++) {
        const pl_result *result = &view->results[i];
        bool is_product =
            strncmp(result->operation, "spmv", 4) == 0 || strcmp(result->operation, "normal") == 0;
        const pl_result *baseline = is_product ? pl_view_baseline(view, result) : NULL;
        if (!baseline || !(result->time < baseline->time))
            continue;
        double debt = preparation(result) - preparation(baseline);
        double products = debt < 0 ? 0 : ceil(debt / (baseline->time - result->time));
        json_object_set_new((json_t *)result->row, "repaid_after", pl_json_number(products));
    }
    pl_view_destroy(view);
}
