/* Measures what the card can do: a large copy, and large matrix products. */
#include "solvers/device/cuda_limits.h"

#include "solvers/gpu/kernel.cuh"
#include "solvers/vendor/vendor.h"

#include <math.h>

/* 512 MiB a matrix is far past any cache. The products are shallower, so that a card with few FP64
 * units still takes under a second. */
constexpr int SIDE = 8192;
constexpr int DEPTH = 2048;
constexpr int TRIES = 5;
constexpr int64_t ELEMENTS = (int64_t)SIDE * SIDE;

/* Varied digits, since a card draws less power on zeros, and runs faster. */
template <typename real>
static __global__ void scatter_digits(int64_t count, real *values)
{
    int64_t i = pl_thread_index();
    if (i < count)
        values[i] = (real)((double)((uint64_t)(i * i + 1) * 0x9E3779B97F4A7C15U) * 0x1p-64 - 0.5);
}

/* The best of a few tries, in `work` a second. */
template <typename Enqueue>
static pl_status best_rate(pl_queue *queue, double work, double *rate, Enqueue enqueue)
{
    *rate = 0;
    for (int i = 0; i < TRIES; i++) {
        PL_GPU_TRY(pl_cuda_device.mark(queue, 0));
        PL_GPU_TRY(enqueue());
        PL_GPU_TRY(pl_cuda_device.mark(queue, 1));
        *rate = fmax(*rate, work / pl_cuda_device.seconds_between(queue, 0, 1));
    }
    return PL_OK;
}

template <typename real>
static pl_status product_rate(pl_context *context, pl_queue *queue, cublasHandle_t blas, real *in,
                              real *out, double *rate)
{
    constexpr bool wide = sizeof(real) == sizeof(double);
    const cudaDataType type = wide ? CUDA_R_64F : CUDA_R_32F;
    const real one = 1, zero = 0;
    PL_GPU_TRY(pl_launch_each(context, scatter_digits<real>, ELEMENTS, ELEMENTS, in));
    return best_rate(queue, 2.0 * ELEMENTS * DEPTH, rate, [&] {
        PL_CUBLAS_TRY(context,
                      cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_T, SIDE, SIDE, DEPTH, &one, in,
                                   type, SIDE, in + ELEMENTS / 2, type, SIDE, &zero, out, type,
                                   SIDE, wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                                   CUBLAS_GEMM_DEFAULT));
        return PL_OK;
    });
}

static pl_status measure(pl_context *context, pl_queue *queue, double *in, double *out,
                         pl_device_limits *limits)
{
    cublasHandle_t blas;
    PL_GPU_TRY(pl_gpu_open(context));
    PL_GPU_TRY(pl_cublas(context, PL_HOST_MEMORY, &blas));
    PL_GPU_TRY(product_rate(context, queue, blas, (float *)in, (float *)out, &limits->flops_f32));
    PL_GPU_TRY(product_rate(context, queue, blas, in, out, &limits->flops_f64));
    const size_t bytes = ELEMENTS * sizeof(double);
    return best_rate(queue, 2.0 * bytes, &limits->bandwidth, [&] {
        PL_CUDA_TRY(context,
                    cudaMemcpyAsync(out, in, bytes, cudaMemcpyDeviceToDevice, pl_stream(context)));
        return PL_OK;
    });
}

pl_status pl_cuda_measure_limits(pl_device_limits *limits)
{
    pl_queue *queue = pl_cuda_device.queue_create();
    pl_context context = {};
    context.allocator = pl_cuda_device.allocator;
    double *matrices = (double *)pl_allocate(&context, 2 * ELEMENTS * sizeof(double));
    pl_status status = PL_OUT_OF_MEMORY;
    if (queue && matrices) {
        context.stream = pl_cuda_device.stream(queue);
        status = measure(&context, queue, matrices, matrices + ELEMENTS, limits);
        pl_gpu_close(&context);
    }
    pl_release(&context, matrices);
    pl_cuda_device.queue_destroy(queue);
    return status;
}
