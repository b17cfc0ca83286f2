/* A complete plug-in on the GPU: y += A x with a warp for each row, in both precisions.
 *
 *     nvcc -arch=native -shared -Xcompiler -fPIC -I include examples/cuda_plugin.cu -o warp.so
 *     plumbline check --plugin warp.so --solver warp */
#include <plumbline/solver.h>

#include <cuda_runtime.h>
#include <stdlib.h>

constexpr int WARP = 32;
constexpr int WARPS_PER_BLOCK = 8;

/* The pattern's arrays and the values are on the device, and stay the caller's. */
struct plan {
    pl_context *context;
    pl_sparse_pattern pattern;
    const void *values;
};

/* The lanes of a warp take turns at a row's entries, and then add their sums in a fixed order. */
template <typename real>
static __global__ void multiply_rows(pl_sparse_pattern pattern, const real *values, const real *x,
                                     real *y, pl_update update)
{
    int64_t row = (int64_t)blockIdx.x * WARPS_PER_BLOCK + threadIdx.y;
    if (row >= pattern.block_rows)
        return;
    real sum = 0;
    int64_t end = pattern.row_start[row + 1];
    for (int64_t k = (int64_t)pattern.row_start[row] + threadIdx.x; k < end; k += WARP)
        sum += values[k] * x[pattern.column[k]];
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x == 0)
        y[row] = update == PL_ACCUMULATE ? y[row] + sum : sum; /* an overwritten y is not read */
}

static pl_status status_of(pl_context *context, cudaError_t error)
{
    if (error == cudaSuccess)
        return PL_OK;
    return pl_fail(context, PL_DEVICE_FAULT, "%s", cudaGetErrorString(error));
}

static pl_status create(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    if (pattern->block_height != 1 || pattern->block_width != 1)
        return pl_fail(context, PL_UNSUPPORTED, "only CSR, not blocks");
    plan *solver = (plan *)malloc(sizeof *solver); /* pl_allocate would give device memory */
    if (!solver)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room for a plan");
    *solver = {context, *pattern, nullptr};
    *self = solver;
    return PL_OK;
}

static pl_status set_values(void *self, const void *values)
{
    ((plan *)self)->values = values;
    return PL_OK;
}

/* Only enqueues the work, on the context's stream. */
template <typename real>
static void launch(const plan *solver, const void *x, void *y, pl_update update)
{
    auto blocks = (unsigned)((solver->pattern.block_rows + WARPS_PER_BLOCK - 1) / WARPS_PER_BLOCK);
    auto stream = (cudaStream_t)solver->context->stream;
    multiply_rows<<<blocks, dim3(WARP, WARPS_PER_BLOCK), 0, stream>>>(
        solver->pattern, (const real *)solver->values, (const real *)x, (real *)y, update);
}

static pl_status multiply(void *self, const void *x, void *y, pl_update update)
{
    const plan *solver = (const plan *)self;
    if (solver->pattern.block_rows == 0)
        return PL_OK; /* CUDA refuses an empty grid */
    if (solver->pattern.precision == PL_F64)
        launch<double>(solver, x, y, update);
    else
        launch<float>(solver, x, y, update);
    return status_of(solver->context, cudaGetLastError());
}

static pl_status await(void *self, pl_outcome *)
{
    pl_context *context = ((plan *)self)->context;
    return status_of(context, cudaStreamSynchronize((cudaStream_t)context->stream));
}

const pl_solver *pl_plugin_solver()
{
    static const pl_product_ops spmv = {create, set_values, multiply, await, free};
    static pl_solver solver;
    solver.version = PL_SOLVER_VERSION;
    solver.name = "warp";
    solver.memory = PL_DEVICE_MEMORY;
    solver.capabilities = PL_CAN_F64 | PL_CAN_F32 | PL_REPEATABLE;
    solver.spmv = &spmv;
    return &solver;
}
