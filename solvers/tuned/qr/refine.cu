/* The kernels of the solve: all of it for one right-hand side, and its small steps for several. */
#include "solvers/tuned/qr/sweep.cuh"

/* Up to this size, one block is done before several could have met. */
constexpr int64_t ONE_BLOCK_ROWS = 3 * STRIP_ROWS;
constexpr int64_t ONE_BLOCK_ENTRIES = 1 << 12;

/* Up to this many rows, each block reads all of b sooner than they could share the work. */
constexpr int64_t SHORT_RHS = 8 * SWEEP_THREADS;

struct solve_job {
    pl_preconditioner_state state;
    pl_operand a;
    pl_operand b;
    pl_stopping_rule rule;
    pl_solution solution;
};

/* The largest of the threads' values, in all of them. */
static __device__ int block_max(int value)
{
    __shared__ int largest;
    __syncthreads();
    if (threadIdx.x == 0)
        largest = INT32_MIN;
    __syncthreads();
    for (int distance = PL_WARP / 2; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(PL_ALL_LANES, value, distance));
    if (threadIdx.x % PL_WARP == 0)
        atomicMax(&largest, value);
    __syncthreads();
    return largest;
}

template <typename real>
static __device__ int rhs_exponent(const solve_job &job, const real *b)
{
    bool alone = gridDim.x == 1 || job.a.rows <= SHORT_RHS;
    int64_t step = alone ? SWEEP_THREADS : (int64_t)gridDim.x * SWEEP_THREADS;
    double largest = DBL_MIN;
#pragma unroll 4
    for (int64_t i = alone ? threadIdx.x : pl_thread_index(); i < job.a.rows; i += step)
        largest = fmax(largest, fabs((double)b[i]));
    int exponent = block_max(usable_exponent(ilogb(largest)));
    if (alone)
        return exponent;

    if (threadIdx.x == 0)
        job.state.block_sums[blockIdx.x] = exponent;
    pl_sync_grid();
    for (int block = threadIdx.x; block < gridDim.x; block += SWEEP_THREADS)
        exponent = max(exponent, (int)job.state.block_sums[block]);
    return block_max(exponent);
}

/* Whether x is final after this pass. The whole block calls it. */
static __device__ bool is_settled(const pl_preconditioner_state &state, pl_stopping_rule rule,
                                  int pass, int64_t first)
{
    if (pl_is_foreseen(rule, pass))
        return pass == rule.passes;
    double x = 0, step = 0, image = 0;
    for (int j = threadIdx.x; j < state.n; j += blockDim.x) {
        x += state.weight[j] * state.x[first + j] * state.x[first + j];
        step += state.weight[j] * state.g[first + j] * state.g[first + j];
        image += state.y[first + j] * state.y[first + j];
    }
    x = sqrt(pl_block_sum(x));
    step = sqrt(pl_block_sum(step));
    image = sqrt(pl_block_sum(image));
    return pl_meets_rule(rule, pass, x, step, image);
}

/* One block takes the scalings out of a solution. */
template <typename real>
static __device__ void deliver(const double *x, const pl_operand &a, int b_exponent, bool settled,
                               void *to, pl_report *report)
{
    bool finite = true;
    for (int j = threadIdx.x; j < a.cols; j += blockDim.x) {
        real entry = (real)ldexp(x[j], b_exponent - column_exponent(a, j));
        ((real *)to)[j] = entry;
        finite &= isfinite(entry);
    }
    report_solution(report, finite, settled);
}

/* A row of the grid owns a right-hand side. With several, each row is a single block. */
template <typename real>
static __global__ void __launch_bounds__(SWEEP_THREADS, SWEEP_RESIDENT)
    refine(const __grid_constant__ solve_job job)
{
    pl_preconditioner_state state = job.state;
    int first = blockIdx.y * state.n;
    state.x += first;
    state.g += first;
    state.y += first;
    state.gradients += first;
    const real *b = (const real *)job.b.data + blockIdx.y * job.b.stride;
    int exponent = rhs_exponent(job, b);
    auto rhs = [&](int64_t i) { return b[i] * inverse_power_of_two(exponent); };
    bool settled = false;
    for (int pass = 1; !settled && pass <= job.rule.passes + PL_SPARE_PASSES; pass++) {
        find_gradient<real>(state, job.a, rhs, pass > 1 ? state.x : nullptr,
                            [&](int j, double sum) { state.g[j] = sum; });
        precondition(state, [&](int i, double step) {
            state.g[i] = step;
            state.x[i] = pass > 1 ? state.x[i] + step : step;
        });
        settled = is_settled(state, job.rule, pass, 0);
    }
    if (blockIdx.x == 0)
        deliver<real>(state.x, job.a, exponent, settled,
                      (real *)job.solution.x + blockIdx.y * job.solution.stride,
                      job.solution.report);
}

pl_status pl_refine_prepare(pl_context *context, const pl_operand *a,
                            pl_preconditioner_state *state)
{
    int64_t wanted = std::max(pl_ceil_div(a->rows, STRIP_ROWS), pl_ceil_div(a->cols, SWEEP_WARPS));
    if (a->rows <= ONE_BLOCK_ROWS && a->rows * a->cols <= ONE_BLOCK_ENTRIES)
        wanted = 1;
    return pl_cooperative_blocks(context, a->precision == PL_F64 ? refine<double> : refine<float>,
                                 {wanted, SWEEP_THREADS}, &state->vector_blocks);
}

pl_status pl_refine(pl_context *context, const pl_preconditioner_state *state, pl_operand a,
                    pl_operand b, pl_stopping_rule rule, pl_solution solution)
{
    auto kernel = a.precision == PL_F64 ? refine<double> : refine<float>;
    solve_job job = {*state, a, b, rule, solution};
    if (b.cols == 1)
        return pl_launch_cooperative(context, kernel, {state->vector_blocks, SWEEP_THREADS}, job);
    kernel<<<dim3(1, (unsigned)b.cols), SWEEP_THREADS, 0, pl_stream(context)>>>(job);
    return pl_cuda_status(context, cudaGetLastError(), "kernel launch");
}

/* A block owns a piece of one column. */
template <typename real>
static __global__ void widen(pl_operand from, double *to, int64_t stride)
{
    constexpr int LOADS = 4;
    unsigned pieces = gridDim.x / (unsigned)from.cols;
    int64_t col = blockIdx.x / pieces;
    const real *__restrict__ column = (const real *)from.data + col * from.stride;
    double scale = column_scale(from, col);
#pragma unroll LOADS
    for (int64_t row = blockIdx.x % pieces * PL_BLOCK + threadIdx.x; row < from.rows;
         row += pieces * PL_BLOCK)
        to[row + col * stride] = __ldg(&column[row]) * scale;
}

pl_status pl_widen_operand(pl_context *context, pl_operand from, double *to, int64_t stride)
{
    constexpr int PIECE = 4 * PL_BLOCK;
    return pl_launch(context, from.precision == PL_F64 ? widen<double> : widen<float>,
                     {pl_ceil_div(from.rows, PIECE) * from.cols, PL_BLOCK}, from, to, stride);
}

/* A block owns a right-hand side. */
template <typename real>
static __global__ void take_steps(pl_preconditioner_state state, pl_pass_end end)
{
    if (end.pass > 1 && state.settled[blockIdx.x])
        return;
    int64_t first = (int64_t)blockIdx.x * state.n;
    for (int64_t at = first + threadIdx.x; at < first + state.n; at += PL_BLOCK)
        state.x[at] = end.pass > 1 ? state.x[at] + state.g[at] : state.g[at];
    __syncthreads();
    bool settled = is_settled(state, end.rule, end.pass, first);
    if (threadIdx.x == 0)
        state.settled[blockIdx.x] = settled;
    if (settled || end.pass == end.rule.passes + PL_SPARE_PASSES)
        deliver<real>(state.x + first, end.a, column_exponent(end.b, blockIdx.x), settled,
                      (real *)end.solution.x + blockIdx.x * end.solution.stride,
                      end.solution.report);
    else if (threadIdx.x == 0 && end.unsettled)
        end.unsettled->status = PL_NOT_CONVERGED;
}

pl_status pl_take_steps(pl_context *context, const pl_preconditioner_state *state, pl_pass_end end)
{
    return pl_launch(context, end.a.precision == PL_F64 ? take_steps<double> : take_steps<float>,
                     {end.b.cols, PL_BLOCK}, *state, end);
}
