/* What the kernels for a matrix of at most 16 columns share.
 *
 * A warp takes 16 rows at a time as one square, and sums its products with them on the tensor
 * cores. A team of blocks shares the rows. Each of its blocks gets the team's sum, a thread for
 * each entry, and repeats the small work that follows, so that all come to the same decisions. */
#ifndef PL_SOLVERS_TUNED_QR_THIN_CUH
#define PL_SOLVERS_TUNED_QR_THIN_CUH

#include "solvers/gpu/cooperative.cuh"
#include "solvers/tuned/cholesky/square.cuh"
#include "solvers/tuned/qr/operand.cuh"
#include "solvers/tuned/qr/rules.cuh"

static_assert(PL_THIN_COLS == SQUARE_SIDE);
constexpr int THIN_THREADS = SQUARE_SIDE * SQUARE_SIDE;
constexpr int THIN_WARPS = THIN_THREADS / PL_WARP;

/* Loads that a thread starts before it waits for any. */
constexpr int SQUARES_IN_FLIGHT = 3;
constexpr int SUMS_IN_FLIGHT = 24;

/* The padding spreads a column over the banks of shared memory. */
typedef double shared_square[SQUARE_SIDE][SQUARE_SIDE + 1];

/* The thread's entry of a shared square. */
__device__ __forceinline__ int own_row()
{
    return threadIdx.x / SQUARE_SIDE;
}

__device__ __forceinline__ int own_col()
{
    return threadIdx.x % SQUARE_SIDE;
}

template <typename Entry>
__device__ __forceinline__ square square_of(Entry entry)
{
    square result;
    for_each_entry(result, [&](double &value, int i, int j) { value = entry(i, j); });
    return result;
}

/* c + a b' */
__device__ __forceinline__ square add_product(square c, square a, square b)
{
    for_each_entry(a, [](double &value, int, int) { value = -value; });
    return subtract_product(c, a, b);
}

/* Entry by entry. */
__device__ __forceinline__ double2 times(double2 a, double2 b)
{
    return {a.x * b.x, a.y * b.y};
}

__device__ __forceinline__ square times(square a, square b)
{
    return {{times(a.left.top, b.left.top), times(a.left.bottom, b.left.bottom)},
            {times(a.right.top, b.right.top), times(a.right.bottom, b.right.bottom)}};
}

/* Zero outside the matrix. */
template <typename real>
__device__ __forceinline__ double entry_of(const pl_operand &matrix, int64_t row, int col)
{
    bool inside = row < matrix.rows && col < matrix.cols;
    return inside ? __ldg((const real *)matrix.data + row + col * matrix.stride) : real(0);
}

/* Adjacent blocks of a grid. Teams of more than one need a cooperative launch. */
struct team {
    int size;
    double *room; /* a square for each block of the grid */

    /* No more than a block for each multiprocessor, since each reads the sums of all its team. */
    static team among(int64_t teams, const pl_gpu &gpu, int64_t rows, pl_partial_sums partial)
    {
        constexpr int ROWS_WORTH_A_BLOCK = 3 * SQUARES_IN_FLIGHT * THIN_WARPS * SQUARE_SIDE;
        int64_t blocks = std::min<int64_t>(gpu.processors, partial.capacity / THIN_THREADS);
        int64_t size = std::min(blocks / teams, pl_ceil_div(rows, ROWS_WORTH_A_BLOCK));
        return {(int)std::max<int64_t>(size, 1), partial.values};
    }

    __device__ int index() const
    {
        return blockIdx.x / size;
    }

    __device__ bool is_leader() const
    {
        return blockIdx.x % size == 0;
    }

    /* Calls visit(first row) for each of the warp's squares, and a few more past the last row. */
    template <typename Visit>
    __device__ __forceinline__ void for_each_square(int64_t rows, Visit visit) const
    {
        const int step = size * THIN_WARPS * SQUARE_SIDE;
#pragma unroll 1
        for (int64_t first = (blockIdx.x % size * THIN_WARPS + warp_index()) * SQUARE_SIDE;
             first < rows; first += SQUARES_IN_FLIGHT * step) {
#pragma unroll
            for (int k = 0; k < SQUARES_IN_FLIGHT; k++)
                visit(first + k * step);
        }
    }

    /* The thread's entry of all the warps' squares, joined in a fixed order. The grid calls it. */
    template <typename Join>
    __device__ __forceinline__ double combine(square own, Join join) const
    {
        __shared__ shared_square of_warp[THIN_WARPS];
        __syncthreads(); /* the previous squares may still be being read */
        for_each_entry(
            own, [](double value, int i, int j) { of_warp[threadIdx.x / PL_WARP][i][j] = value; });
        __syncthreads();
        double total = 0;
        for (int warp = 0; warp < THIN_WARPS; warp++)
            total = join(total, of_warp[warp][own_row()][own_col()]);
        if (size == 1)
            return total;

        room[pl_thread_index()] = total;
        pl_sync_grid();
        total = 0;
        const double *sums = room + index() * size * THIN_THREADS + threadIdx.x;
#pragma unroll 1
        for (int first = 0; first < size; first += SUMS_IN_FLIGHT) {
#pragma unroll
            for (int block = first; block < first + SUMS_IN_FLIGHT; block++)
                total = join(total, block < size ? __ldcg(&sums[block * THIN_THREADS]) : 0);
        }
        pl_sync_grid();
        return total;
    }

    __device__ __forceinline__ double sum(square own) const
    {
        return combine(own, [](double a, double b) { return a + b; });
    }

    /* Whether the condition holds in any thread that meets this one in `combine`. */
    __device__ bool anywhere(bool condition) const
    {
        condition = __syncthreads_or(condition);
        if (size == 1 || size == gridDim.x)
            return condition;
        if (threadIdx.x == 0)
            room[blockIdx.x] = condition;
        pl_sync_grid();
        for (int block = threadIdx.x; block < gridDim.x; block += THIN_THREADS)
            condition |= __ldcg(&room[block]) != 0;
        pl_sync_grid();
        return __syncthreads_or(condition);
    }
};

#endif
