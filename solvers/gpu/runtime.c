/* The state that GPU solvers keep in a context, their workspaces and their reports. */
#include "solvers/gpu/runtime.h"

#include "solvers/vendor/vendor.h"

#include <math.h>
#include <stdlib.h>

enum { ALIGNMENT = 256, REPORTS_PER_PAGE = 64 };

/* Pinning memory is slow and unpinning it stalls the device, so plans share pages. */
typedef struct pl_report_page {
    pl_report reports[REPORTS_PER_PAGE];
    bool taken[REPORTS_PER_PAGE];
    struct pl_report_page *next;
} pl_report_page;

static const pl_report EMPTY_REPORT = {.status = PL_OK, .outcome = {.residual = NAN}};

pl_status pl_cuda_status(pl_context *context, cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return PL_OK;
    (void)cudaGetLastError(); /* so that the next launch is not blamed for it */
    pl_status status = error == cudaErrorMemoryAllocation ? PL_OUT_OF_MEMORY : PL_DEVICE_FAULT;
    return pl_fail(context, status, "%.*s: %s", (int)strcspn(call, "("), call,
                   cudaGetErrorString(error));
}

pl_status pl_gpu_open(pl_context *context)
{
    pl_gpu *gpu = context->state = calloc(1, sizeof *gpu);
    if (!gpu)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for the GPU's state");
    int device = 0;
    int major = 0;
    int minor = 0;
    const struct {
        int *value;
        enum cudaDeviceAttr attribute;
    } queries[] = {
        {&major, cudaDevAttrComputeCapabilityMajor},
        {&minor, cudaDevAttrComputeCapabilityMinor},
        {&gpu->processors, cudaDevAttrMultiProcessorCount},
        {&gpu->max_shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin},
        {&gpu->cache_bytes, cudaDevAttrL2CacheSize},
        {&gpu->fp64_slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio},
    };
    PL_CUDA_TRY(context, cudaGetDevice(&device));
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        PL_CUDA_TRY(context,
                    cudaDeviceGetAttribute(queries[i].value, queries[i].attribute, device));
    gpu->architecture = 10 * major + minor;
    return PL_OK;
}

void pl_gpu_close(pl_context *context)
{
    pl_gpu *gpu = pl_gpu_of(context);
    if (!gpu)
        return;
    pl_vendor_handles_destroy(gpu->handles);
    while (gpu->report_pages) {
        pl_report_page *page = gpu->report_pages;
        gpu->report_pages = page->next;
        (void)cudaFreeHost(page);
    }
    free(gpu);
    context->state = NULL;
}

void *pl_layout_take(pl_layout *layout, int64_t count, size_t element_size)
{
    size_t offset = layout->bytes;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_size, &bytes) || bytes > SIZE_MAX / 4 ||
        offset > SIZE_MAX / 4) {
        layout->bytes = SIZE_MAX / 2; /* more than any allocator has */
        return NULL;
    }
    layout->bytes += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return layout->base ? layout->base + offset : NULL;
}

pl_status pl_workspace_create(pl_context *context, void (*lay_out)(void *self, pl_layout *layout),
                              void *self, void **memory)
{
    pl_layout measured = {0};
    lay_out(self, &measured);
    *memory = pl_allocate(context, measured.bytes ? measured.bytes : ALIGNMENT);
    if (!*memory)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room on the GPU for a workspace of %zu bytes",
                       measured.bytes);
    pl_layout placed = {.base = *memory};
    lay_out(self, &placed);
    return PL_OK;
}

static pl_report *take_report(pl_report_page *pages)
{
    for (pl_report_page *page = pages; page; page = page->next)
        for (int i = 0; i < REPORTS_PER_PAGE; i++)
            if (!page->taken[i]) {
                page->taken[i] = true;
                page->reports[i] = EMPTY_REPORT;
                return &page->reports[i];
            }
    return NULL;
}

pl_status pl_report_create(pl_context *context, pl_report **report)
{
    pl_gpu *gpu = pl_gpu_of(context);
    *report = take_report(gpu->report_pages);
    if (*report)
        return PL_OK;
    pl_report_page *page = NULL;
    PL_CUDA_TRY(context, cudaHostAlloc((void **)&page, sizeof *page, cudaHostAllocMapped));
    *page = (pl_report_page){.next = gpu->report_pages};
    gpu->report_pages = page;
    *report = take_report(page);
    return PL_OK;
}

void pl_report_destroy(pl_context *context, pl_report *report)
{
    for (pl_report_page *page = pl_gpu_of(context)->report_pages; page; page = page->next)
        for (int i = 0; i < REPORTS_PER_PAGE; i++)
            if (report == &page->reports[i])
                page->taken[i] = false;
}

pl_status pl_gpu_wait(pl_context *context, pl_report *report, pl_outcome *outcome)
{
    PL_CUDA_TRY(context, cudaStreamSynchronize(pl_stream(context)));
    if (!report)
        return PL_OK;
    pl_status status = report->status;
    *outcome = report->outcome;
    *report = EMPTY_REPORT;
    return status;
}
