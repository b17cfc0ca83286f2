/* The rank rule, applied through the preconditioner: |P| is 1 / (A's smallest singular value). */
#include "solvers/tuned/qr/sweep.cuh"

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
    const double roundoff = PL_ROUNDOFF<real>;
    double smallest = rsqrt(iterate(state, [&] {
        precondition(state, [&](int i, double x) { state.g[i] = state.weight[i] * x; });
    }));

    double largest = 1;
    if (pl_rank_needs_largest(smallest, state.n, roundoff))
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

pl_status pl_judge_rank(pl_context *context, const pl_preconditioner_state *state, pl_operand a)
{
    auto kernel = a.precision == PL_F64 ? judge_rank<double> : judge_rank<float>;
    int blocks = 0;
    PL_GPU_TRY(
        pl_cooperative_blocks(context, kernel, {state->vector_blocks, SWEEP_THREADS}, &blocks));
    return pl_launch_cooperative(context, kernel, {blocks, SWEEP_THREADS}, rank_job{*state, a});
}
