/* Threads that carry copies across the bus, a slot at a time. */
#include "solvers/gpu/transfer.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

/* Pinning memory costs far more than copying it, so slots are small and so is the crew. */
enum { MAX_CARRIERS = 8, SLOT_BYTES = 512 << 10, BYTES_FOR_A_CARRIER = 4 << 20 };

typedef struct carrier {
    pl_transfer *transfer;
    pthread_t thread;
    char *slot;
} carrier;

struct pl_transfer {
    pl_context *context;
    int device;
    enum cudaMemcpyKind direction;
    char *slots; /* pinned */
    int slot_count;
    carrier crew[MAX_CARRIERS];
    int running;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t arrived;
    pl_copy unclaimed[PL_MAX_COPIES];
    size_t missing[PL_MAX_COPIES];
    int count;
    cudaError_t error;
};

/* Takes up to `most` bytes of the first unfinished copy, and returns its number, or -1. */
static int claim(pl_transfer *transfer, size_t most, pl_copy *piece)
{
    for (int i = 0; i < transfer->count && transfer->error == cudaSuccess; i++) {
        pl_copy *rest = &transfer->unclaimed[i];
        if (rest->bytes == 0)
            continue;
        *piece = (pl_copy){rest->to, rest->from, rest->bytes < most ? rest->bytes : most};
        rest->to = (char *)rest->to + piece->bytes;
        rest->from = (const char *)rest->from + piece->bytes;
        rest->bytes -= piece->bytes;
        return i;
    }
    return -1;
}

static cudaError_t copy_now(pl_copy copy, enum cudaMemcpyKind direction, cudaStream_t stream)
{
    cudaError_t error = cudaMemcpyAsync(copy.to, copy.from, copy.bytes, direction, stream);
    return error == cudaSuccess ? cudaStreamSynchronize(stream) : error;
}

static cudaError_t carry_piece(const carrier *self, pl_copy piece, cudaStream_t stream)
{
    enum cudaMemcpyKind direction = self->transfer->direction;

    if (direction == cudaMemcpyHostToDevice) {
        memcpy(self->slot, piece.from, piece.bytes);
        return copy_now((pl_copy){piece.to, self->slot, piece.bytes}, direction, stream);
    }
    cudaError_t error = copy_now((pl_copy){self->slot, piece.from, piece.bytes}, direction, stream);
    if (error == cudaSuccess)
        memcpy(piece.to, self->slot, piece.bytes);
    return error;
}

static void *carry(void *argument)
{
    const carrier *self = argument;
    pl_transfer *transfer = self->transfer;
    cudaStream_t stream = NULL;
    cudaError_t error = cudaSetDevice(transfer->device);
    if (error == cudaSuccess)
        error = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

    pthread_mutex_lock(&transfer->lock);
    pl_copy piece;
    int copy = 0;
    while (error == cudaSuccess && (copy = claim(transfer, SLOT_BYTES, &piece)) >= 0) {
        pthread_mutex_unlock(&transfer->lock);
        error = carry_piece(self, piece, stream);
        pthread_mutex_lock(&transfer->lock);
        transfer->missing[copy] -= piece.bytes;
        if (transfer->missing[copy] == 0)
            pthread_cond_signal(&transfer->arrived);
    }
    if (transfer->error == cudaSuccess)
        transfer->error = error;
    pthread_cond_signal(&transfer->arrived);
    pthread_mutex_unlock(&transfer->lock);
    if (stream)
        (void)cudaStreamDestroy(stream);
    return NULL;
}

static void dismiss_crew(pl_transfer *transfer)
{
    pthread_mutex_lock(&transfer->lock);
    transfer->count = 0;
    pthread_mutex_unlock(&transfer->lock);
    while (transfer->running > 0)
        pthread_join(transfer->crew[--transfer->running].thread, NULL);
}

/* Without pinned memory or threads, the driver does the copies. */
static void hire_crew(pl_transfer *transfer, size_t bytes)
{
    int wanted = omp_get_num_procs() - 1 < MAX_CARRIERS ? omp_get_num_procs() - 1 : MAX_CARRIERS;
    if (bytes / BYTES_FOR_A_CARRIER < (size_t)wanted)
        wanted = (int)(bytes / BYTES_FOR_A_CARRIER);
    if (wanted < 2)
        return;
    if (!transfer->slots) {
        if (cudaMallocHost((void **)&transfer->slots, (size_t)wanted * SLOT_BYTES) != cudaSuccess) {
            (void)cudaGetLastError();
            return;
        }

        transfer->slot_count = wanted;
    }
    for (int i = 0; i < wanted && i < transfer->slot_count; i++) {
        carrier *next = &transfer->crew[i];
        *next = (carrier){.transfer = transfer, .slot = transfer->slots + (size_t)i * SLOT_BYTES};
        if (pthread_create(&next->thread, NULL, carry, next) != 0)
            return;
        transfer->running++;
    }
}

pl_status pl_transfer_start(pl_context *context, enum cudaMemcpyKind direction,
                            const pl_copy *copies, int count, pl_transfer **transfer)
{
    if (!*transfer) {
        *transfer = malloc(sizeof **transfer);
        if (!*transfer)
            return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for a transfer");
        **transfer = (pl_transfer){.context = context,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .arrived = PTHREAD_COND_INITIALIZER};
    }
    pl_transfer *self = *transfer;
    dismiss_crew(self);
    PL_CUDA_TRY(context, cudaGetDevice(&self->device));
    self->direction = direction;
    self->count = count;
    size_t bytes = 0;
    for (int i = 0; i < count; i++) {
        self->unclaimed[i] = copies[i];
        self->missing[i] = copies[i].bytes;
        bytes += copies[i].bytes;
    }
    hire_crew(self, bytes);
    return PL_OK;
}

pl_status pl_transfer_await(pl_transfer *transfer, int count)
{
    pthread_mutex_lock(&transfer->lock);
    for (int i = 0; i < count; i++)
        while (transfer->missing[i] > 0 && transfer->error == cudaSuccess) {
            if (transfer->running > 0) {
                pthread_cond_wait(&transfer->arrived, &transfer->lock);
                continue;
            }
            transfer->error =
                copy_now(transfer->unclaimed[i], transfer->direction, pl_stream(transfer->context));
            transfer->missing[i] = 0;
        }
    cudaError_t error = transfer->error;
    pthread_mutex_unlock(&transfer->lock);
    return pl_cuda_status(transfer->context, error, "cudaMemcpyAsync");
}

void pl_transfer_destroy(pl_transfer *transfer)
{
    if (!transfer)
        return;
    dismiss_crew(transfer);
    if (transfer->slots)
        (void)cudaFreeHost(transfer->slots);
    pthread_cond_destroy(&transfer->arrived);
    pthread_mutex_destroy(&transfer->lock);
    free(transfer);
}
