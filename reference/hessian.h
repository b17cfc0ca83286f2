/* The Hessian and gradient of a block Jacobian, by CHOLMOD's sparse product. */
#ifndef PL_REFERENCE_HESSIAN_H
#define PL_REFERENCE_HESSIAN_H

#include "common/jacobian.h"
#include "reference/compress.h"
#include "reference/numbers.h"

typedef struct pl_normal_answer {
    int64_t size;
    pl_columns hessian; /* both triangles, sorted */
    double *diagonal;   /* before damping */
    double *gradient;
    /* What the damped diagonal and the gradient would be if no term could cancel another. */
    double *diagonal_magnitude, *gradient_magnitude;
    double plain_error; /* with `extended`: pl_hessian_error of CHOLMOD's own sums in double */
    bool finite;
} pl_normal_answer;

/* With `extended`, the Hessian's sums are accurate enough to judge another's entry by entry. */
pl_normal_answer pl_normal_answer_create(const pl_jacobian *jacobian, bool extended);
void pl_normal_answer_damp(pl_normal_answer *answer, pl_damping damping);
void pl_normal_answer_free(pl_normal_answer *answer);

/* A copy of the upper triangle. */
pl_columns pl_upper_triangle(const pl_normal_answer *answer);

/* The worst |H - exact| / sqrt(Hii Hjj) over the upper triangle, with magnitudes on the diagonal,
 * and the worst |g - exact| over its magnitude. */
pl_measure pl_hessian_error(const pl_normal_answer *answer, const pl_columns *upper,
                            const double *values);
pl_measure pl_gradient_error(const pl_normal_answer *answer, const double *gradient);

#endif
