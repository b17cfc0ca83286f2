/* The kernels that work on single vectors: the solve, and the estimate of rank. */
#include "solvers/shared/rank.h"
#include "solvers/tuned/qr/sweep.cuh"

constexpr int SWEEP_RESIDENT = 2;

/* Up to this many entries, one block is done before several could have met. */
constexpr int64_t ONE_BLOCK_ENTRIES = 1 << 12;

/* Up to this many rows, each block reads all of b sooner than they could share the work. */
constexpr int64_t SHORT_RHS = 8 * SWEEP_THREADS;

struct solve_job {
    pl_preconditioner_state state;
    pl_operand a;
    const void *b;
    int passes;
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
static __device__ int rhs_exponent(const solve_job &job)
{
    bool alone = job.a.rows <= SHORT_RHS;
    int64_t step = alone ? SWEEP_THREADS : (int64_t)gridDim.x * SWEEP_THREADS;
    double largest = DBL_MIN;
#pragma unroll 4
    for (int64_t i = alone ? threadIdx.x : pl_thread_index(); i < job.a.rows; i += step)
        largest = fmax(largest, fabs((double)((const real *)job.b)[i]));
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

template <typename real>
static __device__ void deliver(pl_solution solution, int64_t at, double value, int exponent)
{
    real entry = (real)ldexp(value, exponent);
    ((real *)solution.x)[at] = entry;
    if (!isfinite(entry))
        pl_report_failure(solution.report, PL_NOT_FINITE);
}

template <typename real>
static __global__ void __launch_bounds__(SWEEP_THREADS, SWEEP_RESIDENT)
    refine(const __grid_constant__ solve_job job)
{
    const pl_preconditioner_state &state = job.state;
    int exponent = rhs_exponent<real>(job);
    auto rhs = [&](int64_t i) { return ((const real *)job.b)[i] * inverse_power_of_two(exponent); };
    for (int pass = 0; pass < job.passes; pass++) {
        find_gradient<real>(state, job.a, rhs, pass > 0 ? state.x : nullptr,
                            [&](int j, double sum) { state.g[j] = sum; });
        precondition(state, [&](int i, double step) {
            double x = state.x[i] = pass > 0 ? state.x[i] + step : step;
            if (pass + 1 == job.passes)
                deliver<real>(job.solution, i, x, exponent - column_exponent(job.a, i));
        });
    }
}

struct rank_job {
    pl_preconditioner_state state;
    pl_operand a;
};

/* With C the column norms of A, an iterate v is kept as g = C v and x = v / C. The few steps cannot
 * overflow, so it is never normalised. Returns the growth of its length in the last step. */
template <typename Step>
static __device__ double iterate(const pl_preconditioner_state &state, Step step)
{
    pl_sync_grid(); /* another block may still be measuring an earlier iterate */
    for (int64_t j = pl_thread_index(); j < state.n; j += (int64_t)gridDim.x * SWEEP_THREADS) {
        state.g[j] = pl_rank_start((uint32_t)j) * sqrt(state.weight[j]);
        state.x[j] = state.g[j] / state.weight[j];
    }
    pl_sync_grid();
    double before = 0, after = 0;
    for (int iteration = 0; iteration < PL_RANK_ITERATIONS; iteration++) {
        step();
        double squares = 0;
        for (int j = threadIdx.x; j < state.n; j += SWEEP_THREADS)
            squares += state.g[j] / state.weight[j] * state.g[j];
        before = after;
        after = pl_block_sum(squares);
    }
    return sqrt(after / before);
}

template <typename real>
static __global__ void __launch_bounds__(SWEEP_THREADS, SWEEP_RESIDENT)
    judge_rank(const __grid_constant__ rank_job job)
{
    const pl_preconditioner_state &state = job.state;
    const double roundoff = sizeof(real) == sizeof(double) ? DBL_EPSILON / 2 : FLT_EPSILON / 2;
    double smallest = rsqrt(iterate(state, [&] {
        precondition(state, [&](int i, double x) { state.g[i] = state.weight[i] * x; });
    }));

    /* The largest singular value lies between 1 and sqrt(n), which often settles the matter. */
    double largest = 1;
    if (!pl_rank_deficient(smallest, 1, roundoff) &&
        pl_rank_deficient(smallest, sqrt((double)state.n), roundoff))
        largest = sqrt(iterate(state, [&] {
            find_gradient<real>(
                state, job.a, [](int64_t) { return 0.0; }, state.x,
                [&](int j, double sum) {
                    state.g[j] = sum;
                    state.x[j] = sum / state.weight[j];
                });
        }));
    if (pl_thread_index() == 0 && pl_rank_deficient(smallest, largest, roundoff))
        pl_report_failure(state.findings, PL_RANK_DEFICIENT);
}

pl_status pl_refine_prepare(pl_context *context, const pl_operand *a,
                            pl_preconditioner_state *state)
{
    int64_t wanted = std::max(pl_ceil_div(a->rows, STRIP_ROWS), pl_ceil_div(a->cols, SWEEP_WARPS));
    if (a->rows * a->cols <= ONE_BLOCK_ENTRIES)
        wanted = 1;
    return pl_with_real(a->precision, [&](auto zero) {
        using real = decltype(zero);
        int *blocks = &state->vector_blocks;
        PL_GPU_TRY(pl_cooperative_blocks(context, refine<real>, SWEEP_THREADS, wanted, blocks));
        return pl_cooperative_blocks(context, judge_rank<real>, SWEEP_THREADS, *blocks, blocks);
    });
}

pl_status pl_refine(pl_context *context, const pl_preconditioner_state *state, pl_operand a,
                    const void *b, int passes, pl_solution solution)
{
    return pl_launch_cooperative(context, a.precision == PL_F64 ? refine<double> : refine<float>,
                                 {state->vector_blocks, SWEEP_THREADS},
                                 solve_job{*state, a, b, passes, solution});
}

pl_status pl_judge_rank(pl_context *context, const pl_preconditioner_state *state, pl_operand a)
{
    return pl_launch_cooperative(context,
                                 a.precision == PL_F64 ? judge_rank<double> : judge_rank<float>,
                                 {state->vector_blocks, SWEEP_THREADS}, rank_job{*state, a});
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

template <typename real>
static __global__ void deliver_all(const double *x, pl_operand a, pl_operand b,
                                   pl_solution solution)
{
    int64_t at = pl_thread_index(), row = at % a.cols, col = at / a.cols;
    if (col < b.cols)
        deliver<real>(solution, row + col * solution.stride, x[at],
                      column_exponent(b, col) - column_exponent(a, row));
}

pl_status pl_deliver_solutions(pl_context *context, const pl_preconditioner_state *state,
                               pl_operand a, pl_operand b, pl_solution solution)
{
    return pl_launch_each(context, a.precision == PL_F64 ? deliver_all<double> : deliver_all<float>,
                          a.cols * b.cols, state->x, a, b, solution);
}
