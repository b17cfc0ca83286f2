/* The device table: all that code outside the GPU solvers knows of CUDA. */
#ifndef PL_SOLVERS_DEVICE_H
#define PL_SOLVERS_DEVICE_H

#include <plumbline/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PL_MARKS = 4, PL_MAX_LIBRARIES = 8 };

/* What is not known is 0 or empty. */
typedef struct pl_device_info {
    char name[256];
    char architecture[16]; /* such as "sm_90" */
    char bus_id[32];       /* for NVML */
    int processors;
    int64_t memory_bytes, cache_bytes;
    int clock_mhz, memory_clock_mhz;
    struct {
        const char *name; /* NULL after the last */
        char version[32];
    } libraries[PL_MAX_LIBRARIES];
} pl_device_info;

/* As measured, in bytes (read and written) or operations a second. */
typedef struct pl_device_limits {
    double bandwidth, flops_f64, flops_f32;
} pl_device_limits;

/* A stream with PL_MARKS timing marks, and the scratch memory that flushes the cache. */
typedef struct pl_queue pl_queue;

typedef struct pl_device {
    pl_allocator allocator;

    /* Makes device `index` current for this thread. */
    pl_status (*select)(int index, pl_device_info *info);
    /* Why this thread's last call through the table failed. */
    const char *(*last_error)(void);

    /* Copies `count` runs of `bytes` in any direction, in stream order, and waits for the copy. */
    pl_status (*copy)(void *stream, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                      size_t bytes, size_t count);
    /* Enqueues a copy within the device. */
    pl_status (*enqueue_copy)(void *stream, void *to, const void *from, size_t bytes);
    /* Enqueues a memset. */
    pl_status (*fill)(void *stream, void *to, int byte, size_t bytes);
    /* Waits for every stream of the device. */
    pl_status (*synchronize)(void);
    /* Of the whole GPU, by any process; on the host, of this process's heap. */
    int64_t (*used_bytes)(void);

    pl_queue *(*queue_create)(void); /* its stream does not synchronise with the default stream */
    void (*queue_destroy)(pl_queue *queue);
    void *(*stream)(pl_queue *queue);
    pl_status (*mark)(pl_queue *queue, int mark);
    double (*seconds_between)(pl_queue *queue, int first_mark, int second_mark);
    /* Enqueues work that evicts the caller's data from the last-level cache. */
    pl_status (*flush_cache)(pl_queue *queue);
    /* Enqueues a wait, to expose work that ignores the stream's order. */
    pl_status (*stall)(pl_queue *queue, double seconds);

    /* Takes 1 GiB and a moment. NULL on the host. */
    pl_status (*measure_limits)(pl_device_limits *limits);

    /* Named ranges for profilers. */
    void (*range_push)(const char *name);
    void (*range_pop)(void);
} pl_device;

extern const pl_device pl_host_device;
extern const pl_device pl_cuda_device; /* only in a build with CUDA; use pl_device_for */

/* The table for a kind of memory; NULL for device memory in a build without CUDA. */
const pl_device *pl_device_for(pl_memory memory);

static inline pl_status pl_device_copy(const pl_device *device, void *stream, void *to,
                                       const void *from, size_t bytes)
{
    return device->copy(stream, to, bytes, from, bytes, bytes, 1);
}

#ifdef __cplusplus
}
#endif
#endif
