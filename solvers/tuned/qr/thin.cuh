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

static_assert(PL_THIN_COLS == SQUARE_SIDE);
constexpr int THIN_THREADS = SQUARE_SIDE * SQUARE_SIDE;
constexpr int THIN_WARPS = THIN_THREADS / PL_WARP;

/* Loads that a thread starts before it waits for any. */
constexpr int SQUARES_IN_FLIGHT = 3;
constexpr int SUMS_IN_FLIGHT = 24;

/* The padding spreads a column over the banks of shared memory. */
typedef double shared_square[SQUARE_SIDE][SQUARE_SIDE + 1];

/* The thread's entry of a shared square. Half a warp has a row. */
__device__ __forceinline__ int own_row()
{
    return threadIdx.x / SQUARE_SIDE;
}

__device__ __forceinline__ int own_col()
{
    return threadIdx.x % SQUARE_SIDE;
}

/* The sum over k of weight(k) times the value in thread k of the half warp. */
template <typename Weight>
__device__ __forceinline__ double mix(double value, Weight weight)
{
    double sum = 0;
#pragma unroll
    for (int k = 0; k < SQUARE_SIDE; k++)
        sum += weight(k) * __shfl_sync(PL_ALL_LANES, value, k, SQUARE_SIDE);
    return sum;
}

template <typename Entry>
__device__ __forceinline__ square square_of(Entry entry)
{
    square result;
    for_each_entry(result, [&](double &value, int i, int j) { value = entry(i, j); });
    return result;
}

/* Joins the squares entry by entry. */
template <typename Join>
__device__ __forceinline__ square joined(square a, square b, Join join)
{
    auto block = [&](double2 x, double2 y) { return double2{join(x.x, y.x), join(x.y, y.y)}; };
    return {{block(a.left.top, b.left.top), block(a.left.bottom, b.left.bottom)},
            {block(a.right.top, b.right.top), block(a.right.bottom, b.right.bottom)}};
}

__device__ __forceinline__ square times(square a, square b)
{
    return joined(a, b, [](double x, double y) { return x * y; });
}

/* c + a b' */
__device__ __forceinline__ square add_product(square c, square a, square b)
{
    for_each_entry(a, [](double &value, int, int) { value = -value; });
    return subtract_product(c, a, b);
}

enum orientation { UPRIGHT, TRANSPOSED };

/* Sixteen rows as they are stored; zero outside the matrix. Offsets from the lane's first entry are
 * constants, which keeps the arithmetic on addresses from taking longer than the products. */
template <typename real, orientation way>
__device__ __forceinline__ square load_rows(const pl_operand &matrix, int64_t first)
{
    const int row = way == UPRIGHT ? lane_row() : lane_column();
    const int col = way == UPRIGHT ? lane_column() : lane_row();
    const real *from = (const real *)matrix.data + col * matrix.stride + row + first;
    const int rows_left = (int)(matrix.rows - first) - row, cols_left = (int)matrix.cols - col;
    return square_of([&](int i, int j) {
        int down = (way == UPRIGHT ? i : j) - row, across = (way == UPRIGHT ? j : i) - col;
        bool inside = down < rows_left && across < cols_left;
        return inside ? __ldg(from + across * matrix.stride + down) : real(0);
    });
}

/* Adjacent blocks of a grid. Teams of more than one need a cooperative launch. */
struct team {
    int size;
    double *room; /* two squares for each block of the grid, used in turn */
    int turn;

    /* No more than a block for each multiprocessor, since each reads the sums of all its team. */
    static team among(int64_t teams, const pl_gpu &gpu, int64_t rows, double *room)
    {
        constexpr int BATCH_ROWS = SQUARES_IN_FLIGHT * THIN_WARPS * SQUARE_SIDE;
        constexpr int LONE_BATCHES = 3; /* done before several blocks could have met */
        int64_t batches = pl_ceil_div(rows, BATCH_ROWS);
        int64_t size = batches <= LONE_BATCHES ? 1 : std::min(gpu.processors / teams, batches);
        return {(int)std::max<int64_t>(size, 1), room, 0};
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

    /* Returns the values of all the grid's threads. */
    __device__ __forceinline__ const double *exchange(double own)
    {
        double *values = room + turn * gridDim.x * THIN_THREADS;
        turn = 1 - turn;
        values[pl_thread_index()] = own;
        pl_sync_grid();
        return values;
    }

    /* The thread's entry of all the warps' squares, joined in a fixed order. The grid calls it. */
    template <typename Join>
    __device__ __forceinline__ double combine(square own, Join join)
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

        const double *sums = exchange(total) + index() * size * THIN_THREADS + threadIdx.x;
        total = 0;
#pragma unroll 1
        for (int first = 0; first < size; first += SUMS_IN_FLIGHT) {
#pragma unroll
            for (int block = first; block < first + SUMS_IN_FLIGHT; block++)
                total = join(total, block < size ? __ldcg(&sums[block * THIN_THREADS]) : 0);
        }
        return total;
    }

    __device__ __forceinline__ double sum(square own)
    {
        return combine(own, [](double a, double b) { return a + b; });
    }

    /* That of the largest entry in column own_row(). Floats need none, being summed as doubles. */
    template <typename real>
    __device__ __forceinline__ int exponent_of(const pl_operand &matrix)
    {
        if (sizeof(real) < sizeof(double))
            return 0;
        auto larger = [](double so_far, double entry) { return fmax(so_far, fabs(entry)); };
        square largest = {};
        for_each_square(matrix.rows, [&](int64_t first) {
            largest = joined(largest, load_rows<real, TRANSPOSED>(matrix, first), larger);
        });
        double entry = combine(largest, larger);
        for (int distance = SQUARE_SIDE / 2; distance > 0; distance /= 2)
            entry = larger(entry, __shfl_xor_sync(PL_ALL_LANES, entry, distance));
        return usable_exponent(ilogb(fmax(entry, DBL_MIN)));
    }

    /* Whether the condition holds in any thread that meets this one in `combine`. */
    __device__ __forceinline__ bool anywhere(bool condition)
    {
        condition = __syncthreads_or(condition);
        if (size == 1 || size == gridDim.x)
            return condition;
        const double *others = exchange(condition);
        for (int block = threadIdx.x; block < gridDim.x; block += THIN_THREADS)
            condition |= __ldcg(&others[block * THIN_THREADS]) != 0;
        return __syncthreads_or(condition);
    }
};

#endif
