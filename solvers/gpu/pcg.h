/* Preconditioned conjugate gradients that run on the device from the first iteration to the last.
 *
 * The loop is a CUDA graph with a conditional node, so a solve only enqueues work. Vectors are
 * double whatever the operator computes in, and every sum has a fixed order.
 *
 * The first solve captures the graph, and for that moment CUDA refuses cudaDeviceSynchronize on
 * other threads. The setting pcg-loop=host launches the same kernels one by one, with no graph, for
 * profilers and sanitizers. */
#ifndef PL_SOLVERS_GPU_PCG_H
#define PL_SOLVERS_GPU_PCG_H

#include "solvers/gpu/runtime.h"
#include "solvers/shared/pcg_rules.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Numbers on the device that add up to a dot product. */
typedef struct pl_partial_sums {
    double *values;
    int count;
} pl_partial_sums;

/* Enqueues out = A in on pl_stream(context). The call is recorded once, on a stream that stands in
 * for the context's, and replayed: it may launch kernels, copies and fills, and must read all that
 * changes between solves from device memory. */
typedef struct pl_gpu_operator {
    pl_status (*apply)(void *self, const double *in, double *out);
    void *self;
    pl_partial_sums dot; /* optional: apply leaves in' out here, which saves a kernel */
} pl_gpu_operator;

/* The inverses of A's diagonal blocks. Row i of its block is at inverse[j * size + i] for j below
 * width, padded with zeros where the block is narrower. */
typedef struct pl_block_jacobi {
    int width;
    const double *inverse;
    const int32_t *first_row; /* of each row's block; NULL if all blocks have the full width */
} pl_block_jacobi;

typedef struct pl_pcg_scalars {
    pl_pcg_options options;
    pl_pcg_progress progress;
    double alignment; /* r' z */
    double step;      /* alpha */
} pl_pcg_scalars;

/* Zero it, lay it out, then fill in the first three members, which must not change after that. */
typedef struct pl_gpu_pcg {
    pl_gpu_operator matrix;
    pl_block_jacobi jacobi; /* always gives the norm of the residual */
    /* Optional, for PL_PRECONDITION_AUTO. Its out arrives holding block-Jacobi's result. */
    pl_gpu_operator preconditioner;

    int64_t size;
    double *solution;
    pl_pcg_scalars *scalars; /* on the device; [0].progress tells how the last solve ended */
    double *residual, *trial_residual, *preconditioned, *direction, *product; /* idle otherwise */
    pl_partial_sums curvatures, squares, alignments; /* one for each thread block */
    cudaGraphExec_t loops[2]; /* with block-Jacobi, and with the preconditioner */
    cudaGraph_t graphs[2];    /* what they were made from, which owns their conditions */
    cudaStream_t stand_in;
} pl_gpu_pcg;

void pl_gpu_pcg_lay_out(pl_gpu_pcg *pcg, int64_t size, pl_layout *layout);

/* Enqueues the solve of A solution = rhs, from zero. */
pl_status pl_gpu_pcg_solve(pl_context *context, pl_gpu_pcg *pcg, const pl_pcg_options *options,
                           const double *rhs);

/* out = M^-1 in, for block-Jacobi's M. */
pl_status pl_gpu_pcg_apply_jacobi(pl_context *context, const pl_gpu_pcg *pcg, const double *in,
                                  double *out);

/* Frees the graphs, which a later solve makes anew. The arrays are the caller's. */
void pl_gpu_pcg_destroy(pl_gpu_pcg *pcg);

#ifdef __cplusplus
}
#endif
#endif
