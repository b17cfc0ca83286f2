/* The device loop of conjugate gradients: three small kernels round the caller's operator.
 *
 * A thread owns the same rows in every kernel. Each block adds up all the partial sums and applies
 * the rules for itself, so blocks never wait for each other. The scalars go back and forth between
 * two copies, so that no kernel writes the one that it reads. */
#include "solvers/gpu/pcg.h"

#include "solvers/gpu/kernel.cuh"

#include <algorithm>
#include <utility>

constexpr int MAX_BLOCKS = 1024; /* fills the largest card, yet their sums are quick to add up */

/* Up to here one block has a thread for each row. Launches are then most of an iteration, so its
 * stages share a kernel, and a turn of the graph's loop holds several iterations. */
constexpr int SMALL_SIZE = 1024;
constexpr int SMALL_ITERATIONS_IN_A_TURN = 4;

struct condition {
    bool in_graph;
    cudaGraphConditionalHandle handle;
};

static __device__ int64_t grid_threads()
{
    return (int64_t)gridDim.x * blockDim.x;
}

static pl_grid grid_of(const pl_gpu_pcg *pcg)
{
    return {std::clamp<int64_t>(pl_ceil_div(pcg->size, PL_BLOCK), 1, MAX_BLOCKS), PL_BLOCK};
}

void pl_gpu_pcg_lay_out(pl_gpu_pcg *pcg, int64_t size, pl_layout *layout)
{
    pcg->size = size;
    pcg->scalars = pl_take<pl_pcg_scalars>(layout, 2);
    for (double **vector : {&pcg->solution, &pcg->residual, &pcg->trial_residual,
                            &pcg->preconditioned, &pcg->direction, &pcg->product})
        *vector = pl_take<double>(layout, size);
    int blocks = (int)grid_of(pcg).blocks;
    for (pl_partial_sums *sums : {&pcg->curvatures, &pcg->squares, &pcg->alignments})
        *sums = {pl_take<double>(layout, blocks), blocks};
}

static __device__ double total(pl_partial_sums sums)
{
    double sum = 0;
    for (int i = threadIdx.x; i < sums.count; i += blockDim.x)
        sum += sums.values[i];
    return pl_block_sum(sum);
}

static __device__ void store_dot(int64_t size, const double *a, const double *b,
                                 pl_partial_sums sums)
{
    double sum = 0;
    for (int64_t row = pl_thread_index(); row < size; row += grid_threads())
        sum += a[row] * b[row];
    pl_store_block_sum(sum, sums.values);
}

static __global__ void dot(int64_t size, const double *a, const double *b, pl_partial_sums sums)
{
    store_dot(size, a, b, sums);
}

/* One row of M^-1 v, where entry(i) is v[i]. */
template <typename Entry>
static __device__ double jacobi_row(const pl_gpu_pcg &pcg, int64_t row, Entry entry)
{
    const pl_block_jacobi &jacobi = pcg.jacobi;
    int64_t first = jacobi.first_row ? jacobi.first_row[row] : row - row % jacobi.width;
    int width = (int)min((int64_t)jacobi.width, pcg.size - first);
    double sum = 0;
#pragma unroll 9
    for (int j = 0; j < width; j++)
        sum += jacobi.inverse[j * pcg.size + row] * entry(first + j);
    return sum;
}

static __global__ void apply_jacobi(pl_gpu_pcg pcg, const double *in, double *out)
{
    for (int64_t row = pl_thread_index(); row < pcg.size; row += grid_threads())
        out[row] = jacobi_row(pcg, row, [&](int64_t i) { return in[i]; });
}

/* Stores a residual, what block-Jacobi makes of it, and its norm. */
template <typename Entry>
static __device__ void offer_residual(const pl_gpu_pcg &pcg, Entry entry)
{
    double square = 0;
    for (int64_t row = pl_thread_index(); row < pcg.size; row += grid_threads()) {
        double residual = entry(row);
        double preconditioned = jacobi_row(pcg, row, entry);
        pcg.trial_residual[row] = residual;
        pcg.preconditioned[row] = preconditioned;
        square += residual * preconditioned;
    }
    pl_store_block_sum(square, pcg.squares.values);
}

static __global__ void offer_rhs(pl_gpu_pcg pcg, const double *rhs)
{
    offer_residual(pcg, [&](int64_t i) { return rhs[i]; });
}

static __global__ void start(pl_gpu_pcg pcg, pl_pcg_options options, bool custom)
{
    double square = total(pcg.squares);
    double alignment = custom ? total(pcg.alignments) : square;
    if (pl_thread_index() == 0)
        pcg.scalars[0] = {options, pl_pcg_start(&options, square), alignment, 0};
    for (int64_t row = pl_thread_index(); row < pcg.size; row += grid_threads()) {
        pcg.solution[row] = 0;
        pcg.residual[row] = pcg.trial_residual[row];
        pcg.direction[row] = pcg.preconditioned[row];
    }
}

/* A large matrix has pushed these out of the cache, and they can return during the sums. */
static __device__ void prefetch_first_row(const pl_gpu_pcg &pcg)
{
    int64_t row = pl_thread_index();
    if (row >= pcg.size || row % PL_LINE<double> != 0)
        return;
    for (int j = 0; j < pcg.jacobi.width; j++)
        pl_prefetch(pcg.jacobi.inverse + j * pcg.size + row);
    pl_prefetch(pcg.residual + row);
    pl_prefetch(pcg.solution + row);
}

static __device__ void try_step(const pl_gpu_pcg &pcg)
{
    pl_pcg_scalars scalars = pcg.scalars[0];
    double curvature = total(pcg.curvatures);
    bool usable = scalars.progress.running &&
                  pl_pcg_accept_square(&scalars.progress, scalars.alignment) &&
                  pl_pcg_accept_direction(&scalars.progress, curvature);
    double step = scalars.step = usable ? scalars.alignment / curvature : 0;
    if (pl_thread_index() == 0)
        pcg.scalars[1] = scalars;
    offer_residual(pcg, [&](int64_t i) { return fma(-step, pcg.product[i], pcg.residual[i]); });
}

static __device__ void take_step(const pl_gpu_pcg &pcg, bool custom, condition again)
{
    pl_pcg_scalars scalars = pcg.scalars[1];
    double square = total(pcg.squares);
    double alignment = custom ? total(pcg.alignments) : square;
    bool accepted = scalars.progress.running &&
                    pl_pcg_accept_residual(&scalars.progress, &scalars.options, square);
    double memory = alignment / scalars.alignment;
    scalars.alignment = alignment;
    if (pl_thread_index() == 0) {
        pcg.scalars[0] = scalars;
        if (again.in_graph && !scalars.progress.running)
            cudaGraphSetConditional(again.handle, 0);
    }
    if (!accepted)
        return;
    for (int64_t row = pl_thread_index(); row < pcg.size; row += grid_threads()) {
        double direction = pcg.direction[row];
        pcg.solution[row] += scalars.step * direction;
        pcg.residual[row] = pcg.trial_residual[row];
        pcg.direction[row] = pcg.preconditioned[row] + memory * direction;
    }
}

static __global__ void begin_iteration(pl_gpu_pcg pcg)
{
    prefetch_first_row(pcg);
    try_step(pcg);
}

static __global__ void end_iteration(pl_gpu_pcg pcg, bool custom, condition again)
{
    take_step(pcg, custom, again);
}

static __global__ void __launch_bounds__(SMALL_SIZE)
    iterate_in_one_block(pl_gpu_pcg pcg, condition again)
{
    pcg.curvatures.count = pcg.squares.count = 1;
    store_dot(pcg.size, pcg.direction, pcg.product, pcg.curvatures);
    __syncthreads();
    try_step(pcg);
    __syncthreads();
    take_step(pcg, false, again);
}

static bool is_small(const pl_gpu_pcg *pcg, bool custom)
{
    return pcg->size > 0 && pcg->size <= SMALL_SIZE && !custom;
}

/* Also leaves in' out in the sums. */
static pl_status apply(pl_context *context, const pl_gpu_pcg *pcg, const pl_gpu_operator &map,
                       const double *in, double *out, pl_partial_sums sums)
{
    PL_GPU_TRY(map.apply(map.self, in, out));
    return map.dot.count > 0 ? PL_OK
                             : pl_launch(context, dot, grid_of(pcg), pcg->size, in, out, sums);
}

static pl_status precondition(pl_context *context, const pl_gpu_pcg *pcg)
{
    return apply(context, pcg, pcg->preconditioner, pcg->trial_residual, pcg->preconditioned,
                 pcg->alignments);
}

/* Once the loop has stopped, this changes neither the solution nor the outcome. */
static pl_status iterate(pl_context *context, const pl_gpu_pcg *pcg, bool custom, condition again)
{
    if (is_small(pcg, custom)) {
        pl_grid block = {1, (int)pl_ceil_div(pcg->size, PL_WARP) * PL_WARP};
        PL_GPU_TRY(pcg->matrix.apply(pcg->matrix.self, pcg->direction, pcg->product));
        return pl_launch(context, iterate_in_one_block, block, *pcg, again);
    }
    PL_GPU_TRY(apply(context, pcg, pcg->matrix, pcg->direction, pcg->product, pcg->curvatures));
    PL_GPU_TRY(pl_launch(context, begin_iteration, grid_of(pcg), *pcg));
    if (custom)
        PL_GPU_TRY(precondition(context, pcg));
    return pl_launch(context, end_iteration, grid_of(pcg), *pcg, custom, again);
}

/* Fills an empty graph with `do iterate while (running)`. */
static pl_status record_loop(pl_context *context, pl_gpu_pcg *pcg, bool custom, cudaGraph_t graph)
{
    cudaGraphConditionalHandle again;
    PL_CUDA_TRY(context,
                cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
    cudaGraphNodeParams loop = {};
    loop.type = cudaGraphNodeTypeConditional;
    loop.conditional.handle = again;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    cudaGraphNode_t node;
    PL_CUDA_TRY(context, cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));

    cudaGraph_t body = loop.conditional.phGraph_out[0];
    PL_CUDA_TRY(context, cudaStreamBeginCaptureToGraph(pl_stream(context), body, nullptr, nullptr,
                                                       0, cudaStreamCaptureModeRelaxed));
    pl_status status = PL_OK;
    int iterations = is_small(pcg, custom) ? SMALL_ITERATIONS_IN_A_TURN : 1;
    for (int i = 0; i < iterations && status == PL_OK; i++)
        status = iterate(context, pcg, custom, {true, again});
    cudaError_t ended = cudaStreamEndCapture(pl_stream(context), &body);
    PL_GPU_TRY(status);
    PL_GPU_TRY(pl_cuda_status(context, ended, "cudaStreamEndCapture"));
    PL_CUDA_TRY(context, cudaGraphInstantiate(&pcg->loops[custom], graph, 0));
    return PL_OK;
}

/* The caller's stream may be the default one, which cannot be captured. */
static pl_status create_loop(pl_context *context, pl_gpu_pcg *pcg, bool custom)
{
    if (!pcg->stand_in)
        PL_CUDA_TRY(context, cudaStreamCreateWithFlags(&pcg->stand_in, cudaStreamNonBlocking));
    cudaGraph_t &graph = pcg->graphs[custom];
    if (graph) /* what a failed attempt left */
        cudaGraphDestroy(std::exchange(graph, nullptr));
    PL_CUDA_TRY(context, cudaGraphCreate(&graph, 0));
    void *stream = std::exchange(context->stream, pcg->stand_in);
    pl_status status = record_loop(context, pcg, custom, graph);
    context->stream = stream;
    return status;
}

static pl_status loop_on_host(pl_context *context, const pl_gpu_pcg *pcg, bool custom)
{
    pl_pcg_scalars scalars;
    do {
        PL_GPU_TRY(iterate(context, pcg, custom, {}));
        PL_GPU_TRY(pl_read_back(context, &scalars, pcg->scalars, 1));
    } while (scalars.progress.running);
    return PL_OK;
}

pl_status pl_gpu_pcg_solve(pl_context *context, pl_gpu_pcg *pcg, const pl_pcg_options *options,
                           const double *rhs)
{
    const char *loop = pl_setting(context, "pcg-loop", "graph");
    bool on_host = strcmp(loop, "host") == 0;
    if (!on_host && strcmp(loop, "graph") != 0)
        return pl_fail(context, PL_MISUSE, "pcg-loop is graph or host, not '%s'", loop);
    bool custom = pcg->preconditioner.apply && options->preconditioner == PL_PRECONDITION_AUTO;
    if (pcg->matrix.dot.count > 0)
        pcg->curvatures = pcg->matrix.dot;
    if (pcg->preconditioner.dot.count > 0)
        pcg->alignments = pcg->preconditioner.dot;
    PL_GPU_TRY(pl_launch(context, offer_rhs, grid_of(pcg), *pcg, rhs));
    if (custom)
        PL_GPU_TRY(precondition(context, pcg));
    PL_GPU_TRY(pl_launch(context, start, grid_of(pcg), *pcg, *options, custom));
    if (on_host)
        return loop_on_host(context, pcg, custom);
    if (!pcg->loops[custom])
        PL_GPU_TRY(create_loop(context, pcg, custom));
    PL_CUDA_TRY(context, cudaGraphLaunch(pcg->loops[custom], pl_stream(context)));
    return PL_OK;
}

pl_status pl_gpu_pcg_apply_jacobi(pl_context *context, const pl_gpu_pcg *pcg, const double *in,
                                  double *out)
{
    return pl_launch(context, apply_jacobi, grid_of(pcg), *pcg, in, out);
}

void pl_gpu_pcg_destroy(pl_gpu_pcg *pcg)
{
    for (cudaGraphExec_t &loop : pcg->loops)
        if (loop)
            cudaGraphExecDestroy(std::exchange(loop, nullptr));
    for (cudaGraph_t &graph : pcg->graphs)
        if (graph)
            cudaGraphDestroy(std::exchange(graph, nullptr));
    if (pcg->stand_in)
        cudaStreamDestroy(std::exchange(pcg->stand_in, nullptr));
}
