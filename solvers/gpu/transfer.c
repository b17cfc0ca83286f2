/* The calling thread makes every CUDA call, since threads would queue for the driver's lock. A crew
 * shares out only the copies between host memory and the pinned buffer. */
#include "solvers/gpu/transfer.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Pinning a megabyte takes as long as the driver needs to copy three, and starting a thread as long
 * as it needs for one. */
enum { HALF_BYTES = 512 << 10, FEWEST_STAGED_BYTES = 16 << 20, BYTES_FOR_A_THREAD = 5 << 20 };
enum { MOST_THREADS = 8, CACHE_LINE = 64, PAGE = 4096 };

/* Rounds are some microseconds apart, too close for OpenMP's barriers, which may sleep. */
typedef struct crew {
    pl_copy job;      /* one without bytes dismisses the crew */
    atomic_int round; /* counts the jobs */
    atomic_int busy;
} crew;

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static pl_copy part_of(pl_copy copy, size_t offset, size_t most)
{
    offset = smaller(offset, copy.bytes);
    return (pl_copy){(char *)copy.to + offset, (const char *)copy.from + offset,
                     smaller(most, copy.bytes - offset)};
}

static void do_share(crew *team)
{
    size_t lines = team->job.bytes / CACHE_LINE / omp_get_num_threads() + 1;
    size_t bytes = lines * CACHE_LINE;
    pl_copy share = part_of(team->job, omp_get_thread_num() * bytes, bytes);
    memcpy(share.to, share.from, share.bytes);
    team->busy--;
}

static void help(crew *team)
{
    for (int done = 0;; done++) {
        while (team->round == done)
            sched_yield();
        if (team->job.bytes == 0)
            return;
        do_share(team);
    }
}

static void copy_together(crew *team, pl_copy job)
{
    team->job = job;
    team->busy = omp_get_num_threads();
    team->round++;
    do_share(team);
    while (team->busy > 0)
        sched_yield();
}

/* One half of the buffer fills while the other crosses the bus. */
static pl_status upload(pl_context *context, const pl_staging *staging, crew *team, pl_copy piece)
{
    int half = team->round % 2;
    char *slot = staging->buffer + (size_t)half * HALF_BYTES;
    PL_CUDA_TRY(context, cudaEventSynchronize(staging->emptied[half]));
    copy_together(team, (pl_copy){slot, piece.from, piece.bytes});
    PL_CUDA_TRY(context, cudaMemcpyAsync(piece.to, slot, piece.bytes, cudaMemcpyHostToDevice,
                                         pl_stream(context)));
    PL_CUDA_TRY(context, cudaEventRecord(staging->emptied[half], pl_stream(context)));
    return PL_OK;
}

static pl_status download(pl_context *context, const pl_staging *staging, crew *team, pl_copy piece)
{
    PL_CUDA_TRY(context, cudaMemcpyAsync(staging->buffer, piece.from, piece.bytes,
                                         cudaMemcpyDeviceToHost, pl_stream(context)));
    PL_CUDA_TRY(context, cudaStreamSynchronize(pl_stream(context)));
    copy_together(team, (pl_copy){piece.to, staging->buffer, piece.bytes});
    return PL_OK;
}

static pl_status lead(pl_context *context, const pl_staging *staging, crew *team,
                      enum cudaMemcpyKind direction, const pl_copy *copies, int count)
{
    for (int i = 0; i < count; i++)
        for (size_t offset = 0; offset < copies[i].bytes; offset += HALF_BYTES) {
            pl_copy piece = part_of(copies[i], offset, HALF_BYTES);
            PL_GPU_TRY(direction == cudaMemcpyHostToDevice
                           ? upload(context, staging, team, piece)
                           : download(context, staging, team, piece));
        }
    return PL_OK;
}

/* Registering our own memory is quicker than cudaHostAlloc, which pins 2 MB at the least. */
static void try_to_pin(pl_staging *staging)
{
    size_t bytes = (size_t)2 * HALF_BYTES;
    char *buffer = aligned_alloc(PAGE, bytes);
    if (buffer && cudaHostRegister(buffer, bytes, cudaHostRegisterDefault) == cudaSuccess) {
        staging->buffer = buffer;
        return;
    }
    (void)cudaGetLastError(); /* the driver can still do the copies */
    free(buffer);
}

static pl_status stage(pl_context *context, pl_staging *staging, int threads,
                       enum cudaMemcpyKind direction, const pl_copy *copies, int count)
{
    for (int half = 0; half < 2; half++)
        if (!staging->emptied[half])
            PL_CUDA_TRY(context,
                        cudaEventCreateWithFlags(&staging->emptied[half], cudaEventDisableTiming));
    crew team = {0};
    pl_status status = PL_OK;
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() == 0) {
        status = lead(context, staging, &team, direction, copies, count);
        team.job.bytes = 0;
        team.round++;
    } else {
        help(&team);
    }
    return status;
}

pl_status pl_transfer(pl_context *context, pl_staging *staging, enum cudaMemcpyKind direction,
                      const pl_copy *copies, int count)
{
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += copies[i].bytes;
    int threads =
        (int)smaller(smaller(MOST_THREADS, omp_get_max_threads()), bytes / BYTES_FOR_A_THREAD);
    if (threads > 1 && bytes >= FEWEST_STAGED_BYTES && !staging->buffer)
        try_to_pin(staging);
    bool staged = threads > 1 && staging->buffer;
    if (staged)
        PL_GPU_TRY(stage(context, staging, threads, direction, copies, count));
    for (int i = 0; i < count && !staged; i++)
        if (copies[i].bytes > 0)
            PL_CUDA_TRY(context, cudaMemcpyAsync(copies[i].to, copies[i].from, copies[i].bytes,
                                                 direction, pl_stream(context)));
    return pl_gpu_wait(context, NULL, NULL);
}

void pl_staging_destroy(pl_staging *staging)
{
    for (int half = 0; half < 2; half++)
        if (staging->emptied[half])
            (void)cudaEventDestroy(staging->emptied[half]);
    if (staging->buffer)
        (void)cudaHostUnregister(staging->buffer);
    free(staging->buffer);
}
