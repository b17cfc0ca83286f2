/* The reference's block-Jacobi conjugate gradients, over any operator. */
#ifndef PL_REFERENCE_PCG_H
#define PL_REFERENCE_PCG_H

#include <plumbline/status.h>
#include <plumbline/views.h>

typedef struct pl_reference_operator {
    int64_t size;
    void *self;
    void (*multiply)(void *self, const double *in, double *out);
    void (*precondition)(void *self, const double *in, double *out);
} pl_reference_operator;

/* From x = 0, with dot products in extended precision. */
pl_status pl_reference_pcg(pl_reference_operator system, const pl_pcg_options *options,
                           const double *b, double *x, pl_outcome *outcome);

#endif
