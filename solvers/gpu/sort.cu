/* The one file that instantiates CUB's device-wide algorithms, which are slow to compile. */
#include "solvers/gpu/sort.h"

#include "solvers/gpu/kernel.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>

constexpr int KEY_BITS = 31;

/* CUB keeps the outcome of its first look at the device for the life of the process. That look
 * loads a kernel, so on a full device it must not be taken, or no sort would ever work again. */
static cudaError_t load_cub()
{
    int version = 0;
    return cub::PtxVersionUncached(version);
}

/* With no scratch, these two only set `bytes`. Keys are not negative, so they sort as unsigned. */
static cudaError_t radix_sort(void *scratch, size_t &bytes, int64_t count, int bits,
                              const int32_t *keys, const int32_t *values, int32_t *sorted_keys,
                              int32_t *sorted_values, cudaStream_t stream)
{
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, (const uint32_t *)keys,
                                           (uint32_t *)sorted_keys, values, sorted_values,
                                           (uint32_t)count, 0, bits, stream);
}

static cudaError_t scan(void *scratch, size_t &bytes, int64_t count, const int32_t *values,
                        int32_t *sums, cudaStream_t stream)
{
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, sums, (uint32_t)count, stream);
}

static size_t bytes_once_loaded(int64_t count)
{
    size_t sort_bytes = 0;
    size_t scan_bytes = 0;
    radix_sort(nullptr, sort_bytes, count, KEY_BITS, nullptr, nullptr, nullptr, nullptr, nullptr);
    scan(nullptr, scan_bytes, count, nullptr, nullptr, nullptr);
    return std::max(sort_bytes, scan_bytes);
}

/* On a full or broken device this is twice what CUB would ask; the next call reports why. */
size_t pl_sort_scratch_bytes(int64_t count)
{
    if (load_cub() == cudaSuccess)
        return bytes_once_loaded(count);
    cudaGetLastError();
    return 4 * sizeof(int32_t) * (size_t)count + (1 << 20);
}

pl_status pl_sort_pairs(pl_context *context, void *scratch, int64_t count, int64_t key_limit,
                        const int32_t *keys, const int32_t *values, int32_t *sorted_keys,
                        int32_t *sorted_values)
{
    int bits = 1;
    while (bits < KEY_BITS && (int64_t)1 << bits < key_limit)
        bits++;
    PL_CUDA_TRY(context, load_cub());
    size_t bytes = bytes_once_loaded(count);
    PL_CUDA_TRY(context, radix_sort(scratch, bytes, count, bits, keys, values, sorted_keys,
                                    sorted_values, pl_stream(context)));
    return PL_OK;
}

pl_status pl_exclusive_sum(pl_context *context, void *scratch, int64_t count, const int32_t *values,
                           int32_t *sums)
{
    PL_CUDA_TRY(context, load_cub());
    size_t bytes = bytes_once_loaded(count);
    PL_CUDA_TRY(context, scan(scratch, bytes, count, values, sums, pl_stream(context)));
    return PL_OK;
}

static __global__ void fill_sequence(int64_t count, int32_t *values)
{
    int64_t i = pl_thread_index();
    if (i < count)
        values[i] = (int32_t)i;
}

pl_status pl_fill_sequence(pl_context *context, int64_t count, int32_t *values)
{
    return pl_launch_each(context, fill_sequence, count, count, values);
}

/* A thread bisects for one key, so that long runs of absent keys cost no more than others. */
static __global__ void find_starts(int64_t count, int64_t key_limit, const int32_t *sorted_keys,
                                   int32_t *start)
{
    int64_t key = pl_thread_index();
    if (key <= key_limit)
        start[key] = (int32_t)pl_lower_bound(sorted_keys, count, key);
}

pl_status pl_find_starts(pl_context *context, int64_t count, int64_t key_limit,
                         const int32_t *sorted_keys, int32_t *start)
{
    return pl_launch_each(context, find_starts, key_limit + 1, count, key_limit, sorted_keys,
                          start);
}
