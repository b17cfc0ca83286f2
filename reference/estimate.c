/* Norms of operators, by power iteration. */
#include "reference/estimate.h"

#include "common/memory.h"
#include "reference/numbers.h"

#include <stdlib.h>

enum { ITERATIONS = 3 };

double pl_estimate_norm(pl_apply *apply, const void *matrix, int64_t size)
{
    if (size == 0)
        return 1;

    /* A chirp has no pattern that a singular vector is likely to be orthogonal to. */
    double *v = PL_NEW(double, size);
    for (int64_t i = 0; i < size; i++)
        v[i] = sin(1 + (double)(i * i));

    pl_extended norm = pl_norm(v, size);
    for (int step = 0; step < 2 * ITERATIONS && norm > 0 && isfinite(norm); step++) {
        for (int64_t i = 0; i < size; i++)
            v[i] = (double)(v[i] / norm);
        apply(matrix, step % 2 == 1, v);
        norm = pl_norm(v, size);
    }
    free(v);
    return isfinite(norm) ? (double)norm : INFINITY;
}
