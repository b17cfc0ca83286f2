/* The device table for host memory, where every call has finished when it returns. */
#include "solvers/device/device.h"

#include <cblas.h>
#include <malloc.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    ALIGNMENT = 256,
    CACHE_LINE = 64,
    /* Servers report the cache of all their chiplets together; one core reaches far less. */
    MAX_FLUSH_BYTES = 64 << 20,
};

struct pl_queue {
    struct timespec marks[PL_MARKS];
    unsigned char *scratch; /* allocated by the first flush */
    size_t scratch_bytes;
};

static _Thread_local const char *error_text = "";

static pl_status fail(pl_status status, const char *text)
{
    error_text = text;
    return status;
}

static const char *last_error(void)
{
    return error_text;
}

static void *allocate(void *user, size_t bytes)
{
    (void)user;
    void *memory = NULL;
    if (posix_memalign(&memory, ALIGNMENT, bytes ? bytes : 1) == 0)
        return memory;
    error_text = "out of host memory";
    return NULL;
}

static void release(void *user, void *memory)
{
    (void)user;
    free(memory);
}

/* The size of the last-level cache, or 0 if the system does not say. */
static int64_t cache_bytes(void)
{
    long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (bytes <= 0)
        bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return bytes > 0 ? bytes : 0;
}

static void read_processor_name(pl_device_info *info)
{
    snprintf(info->name, sizeof info->name, "CPU");
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (!file)
        return;
    char line[512];
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %255[^\n]", info->name) == 1)
            break;
    fclose(file);
}

/* OpenBLAS picks its kernels and both runtimes their threads at run time, so those are listed. */
static void describe_libraries(pl_device_info *info)
{
    size_t size = sizeof info->libraries[0].version;
    info->libraries[0].name = "OpenBLAS";
    sscanf(openblas_get_config(), "OpenBLAS %31s", info->libraries[0].version);
    info->libraries[1].name = "OpenBLAS kernels";
    snprintf(info->libraries[1].version, size, "%s", openblas_get_corename());
    info->libraries[2].name = "OpenBLAS threads";
    snprintf(info->libraries[2].version, size, "%d", openblas_get_num_threads());
    info->libraries[3].name = "OpenMP threads";
    snprintf(info->libraries[3].version, size, "%d", omp_get_max_threads());
}

static pl_status select_host(int index, pl_device_info *info)
{
    if (index != 0)
        return fail(PL_MISUSE, "the host is device 0");
    if (!info)
        return PL_OK;
    *info = (pl_device_info){
        .processors = omp_get_num_procs(),
        .memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
        .cache_bytes = cache_bytes(),
    };
    struct utsname system;
    if (uname(&system) == 0)
        snprintf(info->architecture, sizeof info->architecture, "%.15s", system.machine);
    read_processor_name(info);
    describe_libraries(info);
    return PL_OK;
}

static pl_status copy(void *stream, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                      size_t bytes, size_t count)
{
    (void)stream;
    for (size_t run = 0; bytes > 0 && run < count; run++)
        memcpy((char *)to + run * to_pitch, (const char *)from + run * from_pitch, bytes);
    return PL_OK;
}

static pl_status enqueue_copy(void *stream, void *to, const void *from, size_t bytes)
{
    return copy(stream, to, bytes, from, bytes, bytes, 1);
}

static int64_t used_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static pl_status fill(void *stream, void *to, int byte, size_t bytes)
{
    (void)stream;
    if (bytes > 0)
        memset(to, byte, bytes);
    return PL_OK;
}

static pl_status synchronize(void)
{
    return PL_OK;
}

static pl_queue *queue_create(void)
{
    pl_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        error_text = "out of host memory";
    return queue;
}

static void queue_destroy(pl_queue *queue)
{
    if (queue)
        free(queue->scratch);
    free(queue);
}

static void *stream_of(pl_queue *queue)
{
    (void)queue;
    return NULL;
}

static pl_status set_mark(pl_queue *queue, int mark)
{
    clock_gettime(CLOCK_MONOTONIC, &queue->marks[mark]);
    return PL_OK;
}

static double seconds_between(pl_queue *queue, int first_mark, int second_mark)
{
    struct timespec first = queue->marks[first_mark];
    struct timespec second = queue->marks[second_mark];
    return (double)(second.tv_sec - first.tv_sec) + 1e-9 * (double)(second.tv_nsec - first.tv_nsec);
}

/* Writes to each line of a buffer twice the size of the cache. */
static pl_status flush_cache(pl_queue *queue)
{
    if (!queue->scratch) {
        int64_t bytes = 2 * cache_bytes();
        queue->scratch_bytes = bytes > 0 && bytes < MAX_FLUSH_BYTES ? bytes : MAX_FLUSH_BYTES;
        queue->scratch = calloc(1, queue->scratch_bytes);
        if (!queue->scratch)
            return fail(PL_OUT_OF_MEMORY, "no room for the buffer that flushes the cache");
    }
    unsigned char *scratch = queue->scratch;
    size_t bytes = queue->scratch_bytes;
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE)
        scratch[offset]++;
    return PL_OK;
}

/* Host calls run in order, so no work can overtake a wait. */
static pl_status stall(pl_queue *queue, double seconds)
{
    (void)queue;
    (void)seconds;
    return PL_OK;
}

static void range_push(const char *name)
{
    (void)name;
}

static void range_pop(void)
{
}

const pl_device pl_host_device = {
    .allocator = {allocate, release, NULL},
    .select = select_host,
    .last_error = last_error,
    .copy = copy,
    .enqueue_copy = enqueue_copy,
    .fill = fill,
    .synchronize = synchronize,
    .used_bytes = used_bytes,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .stream = stream_of,
    .mark = set_mark,
    .seconds_between = seconds_between,
    .flush_cache = flush_cache,
    .stall = stall,
    .range_push = range_push,
    .range_pop = range_pop,
};
