/* Products of A and P with one vector, by a cooperative grid, in a fixed order.
 *
 * A block owns a strip of rows at a time. A lane owns two of those rows, and the warps deal the
 * columns among themselves in fours, so that each thread has eight coalesced loads in flight.
 * A'(b - A x) reads a strip twice in a row: unless A is wide, the second time from the cache. */
#ifndef PL_SOLVERS_TUNED_QR_SWEEP_CUH
#define PL_SOLVERS_TUNED_QR_SWEEP_CUH

#include "solvers/gpu/cooperative.cuh"
#include "solvers/tuned/qr/operand.cuh"

constexpr int SWEEP_THREADS = 512;
constexpr int SWEEP_RESIDENT = 2;
constexpr int SWEEP_WARPS = SWEEP_THREADS / PL_WARP;
constexpr int STRIP_ROWS = 2 * PL_WARP;
constexpr int GROUP_COLS = 4;

/* A lane's entries in one group of columns, as they are stored; zero outside the matrix. */
template <typename real>
struct column_group {
    real upper[GROUP_COLS], lower[GROUP_COLS];

    __device__ __forceinline__ column_group(const pl_operand &matrix, int64_t strip, int col)
    {
        int64_t row = strip + threadIdx.x % PL_WARP;
        const real *from = (const real *)matrix.data + row + col * matrix.stride;
#pragma unroll
        for (int c = 0; c < GROUP_COLS; c++, from += matrix.stride) {
            bool inside = col + c < matrix.cols;
            upper[c] = inside && row < matrix.rows ? from[0] : 0;
            lower[c] = inside && row + PL_WARP < matrix.rows ? from[PL_WARP] : 0;
        }
    }

    __device__ __forceinline__ double2 column(const pl_operand &matrix, int col, int c) const
    {
        if (!matrix.exponent)
            return {upper[c], lower[c]};
        double scale = column_scale(matrix, col + c);
        return {upper[c] * scale, lower[c] * scale};
    }
};

__device__ __forceinline__ int first_group()
{
    return threadIdx.x / PL_WARP * GROUP_COLS;
}

/* One strip of matrix x, from column `first` on, in the first STRIP_ROWS threads. A barrier must
 * come between two calls. */
template <typename real>
__device__ __forceinline__ double strip_product(const pl_operand &matrix, int64_t strip, int first,
                                                const double *x)
{
    __shared__ double sums[SWEEP_WARPS][STRIP_ROWS];
    double2 sum = {0, 0};
    for (int col = first + first_group(); col < matrix.cols; col += SWEEP_WARPS * GROUP_COLS) {
        column_group<real> group(matrix, strip, col);
#pragma unroll
        for (int c = 0; c < GROUP_COLS; c++) {
            double factor = col + c < matrix.cols ? x[col + c] : 0;
            double2 entries = group.column(matrix, col, c);
            sum.x += entries.x * factor;
            sum.y += entries.y * factor;
        }
    }
    sums[threadIdx.x / PL_WARP][threadIdx.x % PL_WARP] = sum.x;
    sums[threadIdx.x / PL_WARP][threadIdx.x % PL_WARP + PL_WARP] = sum.y;
    __syncthreads();
    double total = 0;
    if (threadIdx.x < STRIP_ROWS) {
#pragma unroll
        for (int warp = 0; warp < SWEEP_WARPS; warp++)
            total += sums[warp][threadIdx.x];
    }
    return total;
}

/* Lanes 8c to 8c + 7 get the warp's sum of term[c]. Six shuffles do for all four. */
__device__ __forceinline__ double sum_each_of_four(const double (&term)[GROUP_COLS])
{
    auto trade = [](double low, double high, int distance) {
        bool keeps_high = threadIdx.x & distance;
        return (keeps_high ? high : low) +
               __shfl_xor_sync(PL_ALL_LANES, keeps_high ? low : high, distance);
    };
    return pl_warp_sum<8>(trade(trade(term[0], term[2], 16), trade(term[1], term[3], 16), 8));
}

/* Adds the strip's share of A'r to this block's gradient. */
template <typename real>
__device__ __forceinline__ void add_to_gradient(const pl_operand &a, int64_t strip, double2 r,
                                                double *gradient, bool is_first)
{
    int lane = threadIdx.x % PL_WARP;
    for (int col = first_group(); col < a.cols; col += SWEEP_WARPS * GROUP_COLS) {
        column_group<real> group(a, strip, col);
        double term[GROUP_COLS];
#pragma unroll
        for (int c = 0; c < GROUP_COLS; c++) {
            double2 entries = group.column(a, col, c);
            term[c] = entries.x * r.x + entries.y * r.y;
        }
        double sum = sum_each_of_four(term);
        if (lane % 8 != 0 || col + lane / 8 >= a.cols)
            continue;
        /* Only this thread adds here, so the order is fixed; an atomic just needs no waiting. */
        if (is_first)
            gradient[col + lane / 8] = sum;
        else
            atomicAdd(&gradient[col + lane / 8], sum);
    }
}

/* Calls store(j, sum of term(j, i) over i < count(j)) for each j < n. A warp owns each j. */
template <typename Count, typename Term, typename Store>
__device__ __forceinline__ void sum_columns(int n, Count count, Term term, Store store)
{
    int lane = threadIdx.x % PL_WARP;
    for (int j = threadIdx.x / PL_WARP * gridDim.x + blockIdx.x; j < n;
         j += gridDim.x * SWEEP_WARPS) {
        double sum = 0;
#pragma unroll 4
        for (int i = lane; i < count(j); i += PL_WARP)
            sum += term(j, i);
        sum = pl_warp_sum(sum);
        if (lane == 0)
            store(j, sum);
    }
    pl_sync_grid();
}

/* Calls store(j, entry) for A'(b - A x), where rhs(row) gives b. A NULL x is zero. */
template <typename real, typename Rhs, typename Store>
__device__ __forceinline__ void find_gradient(const pl_preconditioner_state &state,
                                              const pl_operand &a, Rhs rhs, const double *x,
                                              Store store)
{
    __shared__ double residual[STRIP_ROWS];
    double *own = state.gradients + (int64_t)blockIdx.x * state.n;
    int64_t start = (int64_t)blockIdx.x * STRIP_ROWS;
    for (int64_t strip = start; strip < a.rows; strip += (int64_t)gridDim.x * STRIP_ROWS) {
        auto entry_of_b = [&](int i) { return strip + i < a.rows ? rhs(strip + i) : 0; };
        int lane = threadIdx.x % PL_WARP;
        double2 r;
        if (x) {
            double b = threadIdx.x < STRIP_ROWS ? entry_of_b(threadIdx.x) : 0;
            double image = strip_product<real>(a, strip, 0, x);
            if (threadIdx.x < STRIP_ROWS)
                residual[threadIdx.x] = b - image;
            __syncthreads();
            r = {residual[lane], residual[lane + PL_WARP]};
        } else {
            r = {entry_of_b(lane), entry_of_b(lane + PL_WARP)};
        }
        add_to_gradient<real>(a, strip, r, own, strip == start);
    }
    pl_sync_grid();

    int busy_blocks = (int)min((int64_t)gridDim.x, (a.rows + STRIP_ROWS - 1) / STRIP_ROWS);
    sum_columns(
        state.n, [&](int) { return busy_blocks; },
        [&](int j, int block) { return __ldcg(&state.gradients[(int64_t)block * state.n + j]); },
        store);
}

/* Calls store(i, entry) for P P' state.g. */
template <typename Store>
__device__ __forceinline__ void precondition(const pl_preconditioner_state &state, Store store)
{
    sum_columns(
        state.n, [](int j) { return j + 1; },
        [&](int j, int i) { return state.p[i + j * state.stride] * state.g[i]; },
        [&](int j, double sum) { state.y[j] = sum; });

    pl_operand p = {state.p, state.n, state.n, state.stride, PL_F64, nullptr};
    for (int strip = blockIdx.x * STRIP_ROWS; strip < state.n; strip += gridDim.x * STRIP_ROWS) {
        double sum = strip_product<double>(p, strip, strip, state.y);
        if (threadIdx.x < STRIP_ROWS && strip + threadIdx.x < state.n)
            store(strip + threadIdx.x, sum);
        __syncthreads();
    }
    pl_sync_grid();
}

#endif
