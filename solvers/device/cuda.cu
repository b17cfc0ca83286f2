/* The device table for CUDA. */
#include "solvers/device/device.h"

#include "solvers/device/cuda_limits.h"
#include "solvers/gpu/kernel.cuh"
#include "solvers/gpu/transfer.h"
#include "solvers/vendor/vendor.h"

#include <nvtx3/nvToolsExt.h>

#include <math.h>
#include <stdlib.h>

/* The cache does not evict strictly in order of age, so reading it once over is not enough. */
constexpr int FLUSH_CACHE_SIZES = 3;

/* From here, pinning a buffer for one copy repays itself several times. */
constexpr size_t LARGE_COPY_BYTES = 32 << 20;

struct pl_queue {
    cudaStream_t stream;
    cudaEvent_t marks[PL_MARKS];
    uint4 *zeros; /* made by the first flush */
    int64_t zero_count;
};

/* No solver: it holds the last message, and the stream of a launch. */
static thread_local pl_context errors;

static const char *last_error()
{
    return errors.message;
}

static bool succeeded(cudaError_t error, const char *call)
{
    return pl_cuda_status(&errors, error, call) == PL_OK;
}

static void *allocate(void *, size_t bytes)
{
    void *memory = nullptr;
    return succeeded(cudaMalloc(&memory, bytes ? bytes : 1), "cudaMalloc") ? memory : nullptr;
}

static void release(void *, void *memory)
{
    if (memory)
        succeeded(cudaFree(memory), "cudaFree");
}

template <typename Query>
static void add_library(pl_device_info *info, int slot, const char *name, Query query)
{
    int major = 0, minor = 0, patch = 0;
    query(MAJOR_VERSION, &major);
    query(MINOR_VERSION, &minor);
    query(PATCH_LEVEL, &patch);
    auto &library = info->libraries[slot];
    library.name = name;
    snprintf(library.version, sizeof library.version, "%d.%d.%d", major, minor, patch);
}

static void add_cuda_part(pl_device_info *info, int slot, const char *name,
                          cudaError_t (*query)(int *))
{
    int version = 0;
    query(&version);
    auto &library = info->libraries[slot];
    library.name = name;
    snprintf(library.version, sizeof library.version, "%d.%d", version / 1000, version % 1000 / 10);
}

static pl_status describe(int index, pl_device_info *info)
{
    cudaDeviceProp card;
    int clock_khz = 0, memory_clock_khz = 0;
    *info = {};
    PL_CUDA_TRY(&errors, cudaGetDeviceProperties(&card, index));
    PL_CUDA_TRY(&errors, cudaDeviceGetPCIBusId(info->bus_id, sizeof info->bus_id, index));
    PL_CUDA_TRY(&errors, cudaDeviceGetAttribute(&clock_khz, cudaDevAttrClockRate, index));
    PL_CUDA_TRY(&errors,
                cudaDeviceGetAttribute(&memory_clock_khz, cudaDevAttrMemoryClockRate, index));
    snprintf(info->name, sizeof info->name, "%s", card.name);
    snprintf(info->architecture, sizeof info->architecture, "sm_%d", 10 * card.major + card.minor);
    info->processors = card.multiProcessorCount;
    info->memory_bytes = (int64_t)card.totalGlobalMem;
    info->cache_bytes = card.l2CacheSize;
    info->clock_mhz = clock_khz / 1000;
    info->memory_clock_mhz = memory_clock_khz / 1000;
    add_cuda_part(info, 0, "cuda_driver", cudaDriverGetVersion);
    add_cuda_part(info, 1, "cuda_runtime", cudaRuntimeGetVersion);
    add_library(info, 2, "cublas", cublasGetProperty);
    add_library(info, 3, "cusolver", cusolverGetProperty);
    add_library(info, 4, "cusparse", cusparseGetProperty);
    return PL_OK;
}

static __global__ void spin(uint64_t nanoseconds)
{
    uint64_t start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}

static pl_status no_usable_gpu(cudaError_t error)
{
    const char *cause = cudaGetErrorString(error);
    if (error == cudaErrorInsufficientDriver)
        cause = "the NVIDIA driver is missing, or older than this build's CUDA";
    else if (error == cudaErrorNoKernelImageForDevice)
        cause = "this build has no code for the card; add it to CMAKE_CUDA_ARCHITECTURES";
    cudaGetLastError();
    return pl_fail(&errors, PL_DEVICE_FAULT, "%s", cause);
}

static pl_status select_device(int index, pl_device_info *info)
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess)
        return no_usable_gpu(error);
    if (index < 0 || index >= count)
        return pl_fail(&errors, PL_DEVICE_FAULT, "there is no GPU %d (this machine has 0 to %d)",
                       index, count - 1);
    cudaFuncAttributes probe;
    error = cudaSetDevice(index);
    if (error == cudaSuccess)
        error = cudaFuncGetAttributes(&probe, spin);
    if (error != cudaSuccess)
        return no_usable_gpu(error);
    return info ? describe(index, info) : PL_OK;
}

static bool is_of_type(const void *memory, cudaMemoryType type)
{
    cudaPointerAttributes attributes;
    return succeeded(cudaPointerGetAttributes(&attributes, memory), "cudaPointerGetAttributes") &&
           attributes.type == type;
}

/* False for pinned memory, which the driver copies at the speed of the bus by itself. */
static bool crosses(const void *host, const void *device)
{
    return is_of_type(host, cudaMemoryTypeUnregistered) && is_of_type(device, cudaMemoryTypeDevice);
}

static pl_status transfer(void *stream, cudaMemcpyKind direction, pl_copy whole)
{
    pl_staging staging = {};
    errors.stream = stream;
    pl_status status = pl_transfer(&errors, &staging, direction, &whole, 1);
    pl_staging_destroy(&staging);
    return status;
}

static pl_status copy(void *stream, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                      size_t bytes, size_t count)
{
    cudaStream_t order = (cudaStream_t)stream;
    if (bytes == 0 || count == 0)
        return PL_OK;
    bool contiguous = count == 1 || (to_pitch == bytes && from_pitch == bytes);
    bool large = contiguous && bytes * count >= LARGE_COPY_BYTES;
    if (large && crosses(from, to))
        return transfer(stream, cudaMemcpyHostToDevice, {to, from, bytes * count});
    if (large && crosses(to, from))
        return transfer(stream, cudaMemcpyDeviceToHost, {to, from, bytes * count});
    if (contiguous)
        PL_CUDA_TRY(&errors, cudaMemcpyAsync(to, from, bytes * count, cudaMemcpyDefault, order));
    else
        PL_CUDA_TRY(&errors, cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, count,
                                               cudaMemcpyDefault, order));
    PL_CUDA_TRY(&errors, cudaStreamSynchronize(order));
    return PL_OK;
}

static pl_status enqueue_copy(void *stream, void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        PL_CUDA_TRY(&errors, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice,
                                             (cudaStream_t)stream));
    return PL_OK;
}

static int64_t used_bytes()
{
    size_t free_bytes = 0, total_bytes = 0;
    succeeded(cudaMemGetInfo(&free_bytes, &total_bytes), "cudaMemGetInfo");
    return (int64_t)(total_bytes - free_bytes);
}

static pl_status fill(void *stream, void *to, int byte, size_t bytes)
{
    if (bytes > 0)
        PL_CUDA_TRY(&errors, cudaMemsetAsync(to, byte, bytes, (cudaStream_t)stream));
    return PL_OK;
}

static pl_status synchronize()
{
    PL_CUDA_TRY(&errors, cudaDeviceSynchronize());
    return PL_OK;
}

static void queue_destroy(pl_queue *queue)
{
    if (!queue)
        return;
    release(nullptr, queue->zeros);
    for (cudaEvent_t event : queue->marks)
        if (event)
            cudaEventDestroy(event);
    if (queue->stream)
        cudaStreamDestroy(queue->stream);
    free(queue);
}

static pl_status queue_open(pl_queue *queue)
{
    if (!queue)
        return pl_fail(&errors, PL_OUT_OF_MEMORY, "no host memory for a queue");
    PL_CUDA_TRY(&errors, cudaStreamCreateWithFlags(&queue->stream, cudaStreamNonBlocking));
    for (cudaEvent_t &event : queue->marks)
        PL_CUDA_TRY(&errors, cudaEventCreate(&event));
    return PL_OK;
}

static pl_queue *queue_create()
{
    pl_queue *queue = (pl_queue *)calloc(1, sizeof *queue);
    if (queue_open(queue) == PL_OK)
        return queue;
    queue_destroy(queue);
    return nullptr;
}

static void *stream_of(pl_queue *queue)
{
    return queue->stream;
}

static pl_status mark(pl_queue *queue, int index)
{
    PL_CUDA_TRY(&errors, cudaEventRecord(queue->marks[index], queue->stream));
    return PL_OK;
}

/* NaN if the device has failed. */
static double seconds_between(pl_queue *queue, int first_mark, int second_mark)
{
    cudaEvent_t first = queue->marks[first_mark], second = queue->marks[second_mark];
    float milliseconds = 0;
    if (!succeeded(cudaEventSynchronize(second), "cudaEventSynchronize") ||
        !succeeded(cudaEventElapsedTime(&milliseconds, first, second), "cudaEventElapsedTime"))
        return NAN;
    return 1e-3 * milliseconds;
}

/* Evicts by reading. A memset would leave the cache full of dirty lines, and the timed work would
 * pay for writing them back. The store never happens; it keeps the load alive. */
static __global__ void read_zeros(int64_t count, uint4 *zeros)
{
    int64_t i = pl_thread_index();
    if (i >= count)
        return;
    uint4 word = zeros[i];
    if (word.x | word.y | word.z | word.w)
        zeros[i] = {};
}

static pl_status make_zeros(pl_queue *queue)
{
    int device = 0, cache_bytes = 0;
    PL_CUDA_TRY(&errors, cudaGetDevice(&device));
    PL_CUDA_TRY(&errors, cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, device));
    queue->zero_count = (int64_t)FLUSH_CACHE_SIZES * cache_bytes / sizeof(uint4);
    size_t bytes = queue->zero_count * sizeof(uint4);
    PL_CUDA_TRY(&errors, cudaMalloc(&queue->zeros, bytes));
    return fill(queue->stream, queue->zeros, 0, bytes);
}

static pl_status flush_cache(pl_queue *queue)
{
    if (!queue->zeros)
        PL_GPU_TRY(make_zeros(queue));
    errors.stream = queue->stream;
    return pl_launch_each(&errors, read_zeros, queue->zero_count, queue->zero_count, queue->zeros);
}

static pl_status stall(pl_queue *queue, double seconds)
{
    errors.stream = queue->stream;
    return pl_launch(&errors, spin, {1, 1}, seconds * 1e9);
}

static void range_push(const char *name)
{
    nvtxRangePushA(name);
}

static void range_pop()
{
    nvtxRangePop();
}

const pl_device pl_cuda_device = {
    .allocator = {allocate, release, nullptr},
    .select = select_device,
    .last_error = last_error,
    .copy = copy,
    .enqueue_copy = enqueue_copy,
    .fill = fill,
    .synchronize = synchronize,
    .used_bytes = used_bytes,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .stream = stream_of,
    .mark = mark,
    .seconds_between = seconds_between,
    .flush_cache = flush_cache,
    .stall = stall,
    .measure_limits = pl_cuda_measure_limits,
    .range_push = range_push,
    .range_pop = range_pop,
};
