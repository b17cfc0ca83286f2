/* What every GPU solver needs from the CUDA runtime: errors, device limits, workspace, outcomes. */
#ifndef PL_SOLVERS_GPU_RUNTIME_H
#define PL_SOLVERS_GPU_RUNTIME_H

#include <plumbline/solver.h>

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns from the calling function unless the expression is PL_OK. */
#define PL_GPU_TRY(expression)                                                                     \
    do {                                                                                           \
        pl_status tried = (expression);                                                            \
        if (tried != PL_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* The same for a call of the CUDA runtime; leaves a message in the context. */
#define PL_CUDA_TRY(context, call) PL_GPU_TRY(pl_cuda_status(context, call, #call))

/* Turns an error into a status, with a message that names the function that `call` starts with. */
pl_status pl_cuda_status(pl_context *context, cudaError_t error, const char *call);

/* The state of a context: a GPU solver's table has pl_gpu_open and pl_gpu_close. */
typedef struct pl_gpu {
    int architecture; /* 90 for sm_90 */
    int processors;
    int max_shared_bytes; /* for one block, after pl_allow_shared */
    int cache_bytes;
    int fp64_slowdown;                 /* FP32 rate over FP64 rate */
    struct pl_vendor_handles *handles; /* see vendor/vendor.h */
    struct pl_report_page *report_pages;
} pl_gpu;

pl_status pl_gpu_open(pl_context *context);
void pl_gpu_close(pl_context *context);

static inline pl_gpu *pl_gpu_of(const pl_context *context)
{
    return (pl_gpu *)context->state;
}

static inline cudaStream_t pl_stream(const pl_context *context)
{
    return (cudaStream_t)context->stream;
}

static inline int64_t pl_ceil_div(int64_t count, int64_t group)
{
    return (count + group - 1) / group;
}

/* Carves the arrays of a plan out of one allocation. */
typedef struct pl_layout {
    char *base; /* NULL while measuring */
    size_t bytes;
} pl_layout;

/* The next array, aligned to 256 bytes and not cleared. */
void *pl_layout_take(pl_layout *layout, int64_t count, size_t element_size);

/* Calls lay_out twice: to measure, then to place its arrays in *memory. Free that by pl_release. */
pl_status pl_workspace_create(pl_context *context, void (*lay_out)(void *self, pl_layout *layout),
                              void *self, void **memory);

/* What kernels tell `wait`. It lives in pinned host memory that the device writes directly, so
 * waiting needs no copy. Each access from a kernel crosses the bus: touch it only on a failure or
 * once at the end, and keep flags that other kernels read in device memory. */
typedef struct pl_report {
    pl_status status;
    pl_outcome outcome;
} pl_report;

pl_status pl_report_create(pl_context *context, pl_report **report);
void pl_report_destroy(pl_context *context, pl_report *report); /* accepts NULL */

/* Waits for the stream, then hands over the report and clears it. report may be NULL. */
pl_status pl_gpu_wait(pl_context *context, pl_report *report, pl_outcome *outcome);

#ifdef __cplusplus
}
#endif
#endif
