/* Copies go piece by piece through a ring of pinned slots. The calling thread makes every CUDA
 * call, since threads would queue for the driver's lock. Meanwhile a crew copies between the
 * caller's memory and the slots: ahead of the bus in an upload, and behind it in a download. */
#include "solvers/gpu/transfer.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Pinning a megabyte takes as long as the driver needs to copy three, and starting a thread as long
 * as it needs for one. */
enum { SLOT_BYTES = 256 << 10, FEWEST_STAGED_BYTES = 16 << 20, BYTES_FOR_A_THREAD = 5 << 20 };
enum { SHARES = 4, MOST_THREADS = 8, PAGE = 4096 };

/* Pieces are some microseconds apart, too close for OpenMP's barriers, which may sleep. */
typedef struct relay {
    const pl_staging *staging;
    const pl_copy *copies;
    int64_t pieces;
    bool uploads;
    _Atomic int64_t open;                     /* pieces on which the crew may work */
    _Atomic int64_t claimed;                  /* shares of those */
    _Atomic int64_t copied[PL_STAGING_SLOTS]; /* shares, over all turns of the ring */
    atomic_bool over;
} relay;

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static pl_copy part_of(pl_copy copy, size_t number, size_t bytes)
{
    size_t offset = smaller(number * bytes, copy.bytes);
    return (pl_copy){(char *)copy.to + offset, (const char *)copy.from + offset,
                     smaller(bytes, copy.bytes - offset)};
}

static int64_t pieces_of(pl_copy copy)
{
    return pl_ceil_div((int64_t)copy.bytes, SLOT_BYTES);
}

/* A piece's way into its slot, or out of it. */
static pl_copy leg_of(const relay *work, int64_t piece, bool inward)
{
    char *slot = work->staging->buffer + piece % PL_STAGING_SLOTS * SLOT_BYTES;
    const pl_copy *copy = work->copies;
    for (; piece >= pieces_of(*copy); copy++)
        piece -= pieces_of(*copy);
    pl_copy whole = part_of(*copy, piece, SLOT_BYTES);
    return (pl_copy){inward ? slot : whole.to, inward ? whole.from : slot, whole.bytes};
}

/* Writes past the caches where it can, since the bus is slow to take lines out of them. */
static void fill_slot(pl_copy copy)
{
    size_t done = 0;
#ifdef __SSE2__
    for (size_t i = 0; i < copy.bytes / sizeof(__m128i); i++, done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)copy.to + i, _mm_loadu_si128((const __m128i_u *)copy.from + i));
    _mm_sfence();
#endif
    memcpy((char *)copy.to + done, (const char *)copy.from + done, copy.bytes - done);
}

static void copy_a_share(relay *work)
{
    int64_t share = work->claimed;
    int64_t piece = share / SHARES;
    if (piece >= work->open || piece >= work->pieces) {
        sched_yield();
    } else if (atomic_compare_exchange_weak(&work->claimed, &share, share + 1)) {
        pl_copy leg = leg_of(work, piece, work->uploads);
        pl_copy own = part_of(leg, share % SHARES, SLOT_BYTES / SHARES);
        if (work->uploads)
            fill_slot(own);
        else
            memcpy(own.to, own.from, own.bytes);
        work->copied[piece % PL_STAGING_SLOTS]++;
    }
}

static bool crew_has_copied(const relay *work, int64_t piece)
{
    return piece < 0 || work->copied[piece % PL_STAGING_SLOTS] / SHARES > piece / PL_STAGING_SLOTS;
}

static pl_status send(pl_context *context, const relay *work, int64_t piece)
{
    pl_copy leg = leg_of(work, piece, !work->uploads);
    enum cudaMemcpyKind kind = work->uploads ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    cudaEvent_t crossed = work->staging->crossed[piece % PL_STAGING_SLOTS];
    PL_CUDA_TRY(context, cudaMemcpyAsync(leg.to, leg.from, leg.bytes, kind, pl_stream(context)));
    PL_CUDA_TRY(context, cudaEventRecord(crossed, pl_stream(context)));
    return PL_OK;
}

static pl_status lead(pl_context *context, relay *work)
{
    int head_start = work->uploads ? PL_STAGING_SLOTS : 0; /* of the crew */
    int64_t sent = 0;
    for (int64_t arrived = 0; arrived < work->pieces;) {
        work->open = arrived + head_start;
        if (sent < work->pieces && crew_has_copied(work, sent + head_start - PL_STAGING_SLOTS)) {
            PL_GPU_TRY(send(context, work, sent++));
        } else if (arrived < sent) {
            cudaEvent_t crossed = work->staging->crossed[arrived++ % PL_STAGING_SLOTS];
            PL_CUDA_TRY(context, cudaEventSynchronize(crossed));
        } else {
            copy_a_share(work);
        }
    }
    work->open = work->pieces;
    while (work->claimed < work->pieces * SHARES)
        copy_a_share(work);
    return PL_OK;
}

/* Registering our own memory is quicker than cudaHostAlloc, which pins 2 MB at the least. */
static void try_to_pin(pl_staging *staging)
{
    size_t bytes = (size_t)PL_STAGING_SLOTS * SLOT_BYTES;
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
    for (int slot = 0; slot < PL_STAGING_SLOTS; slot++)
        if (!staging->crossed[slot])
            PL_CUDA_TRY(context,
                        cudaEventCreateWithFlags(&staging->crossed[slot], cudaEventDisableTiming));
    relay work = {staging, copies, .uploads = direction == cudaMemcpyHostToDevice};
    for (int i = 0; i < count; i++)
        work.pieces += pieces_of(copies[i]);
    pl_status status = PL_OK;
#pragma omp parallel num_threads(threads)
    {
        if (omp_get_thread_num() == 0) {
            status = lead(context, &work);
            work.over = true;
        }
        while (!work.over)
            copy_a_share(&work);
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
    for (int slot = 0; slot < PL_STAGING_SLOTS; slot++)
        if (staging->crossed[slot])
            (void)cudaEventDestroy(staging->crossed[slot]);
    if (staging->buffer)
        (void)cudaHostUnregister(staging->buffer);
    free(staging->buffer);
}
