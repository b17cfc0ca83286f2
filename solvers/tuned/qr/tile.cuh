/* One thread block's tile of a matrix product, on the FP64 tensor cores.
 *
 * The block's eight warps lie two down and four across the tile, which they hold in registers.
 * Operands are copied to shared memory asynchronously, several steps ahead and an element at a
 * time, so that one kernel takes any alignment. Floats are widened, and columns scaled, in place.
 */
#ifndef PL_SOLVERS_TUNED_QR_TILE_CUH
#define PL_SOLVERS_TUNED_QR_TILE_CUH

#include "solvers/tuned/cholesky/square.cuh"
#include "solvers/tuned/qr/operand.cuh"

#include <algorithm>
#include <cuda_pipeline.h>

constexpr int TILE_THREADS = 256;
constexpr int STEP_DEPTH = 16;

/* Steps in shared memory at once: one in use, and the rest on their way. */
constexpr int FEWEST_STAGES = 2;
constexpr int MOST_STAGES = 4;

/* The small tile fits any card. The large one halves the traffic from the second-level cache. */
constexpr int SMALL_TILE = 64;
constexpr int LARGE_TILE = 128;

constexpr __host__ __device__ int resident_tiles(int side)
{
    return side == SMALL_TILE ? 2 : 1;
}

/* One step's part of an operand. With `along`, the product's sums run down the stored columns. */
template <int SIDE, bool along>
struct panel {
    static constexpr int ROWS = along ? STEP_DEPTH : SIDE, COLS = along ? SIDE : STEP_DEPTH;
    static constexpr int PITCH = ROWS + (along ? 8 : 2); /* keeps pair() free of bank conflicts */
    static constexpr int DOUBLES = COLS * PITCH;
    static constexpr int COL_STEP = TILE_THREADS / ROWS;

    /* The thread's entries are in one row, COL_STEP columns apart. */
    static __device__ __forceinline__ int64_t first_col(int64_t side, int64_t k)
    {
        return (along ? side : k) + threadIdx.x / ROWS;
    }

    static __device__ __forceinline__ double *own(double *shared, int col)
    {
        return shared + threadIdx.x % ROWS + (threadIdx.x / ROWS + col) * PITCH;
    }

    template <typename real>
    static __device__ __forceinline__ void fetch_as(const pl_operand &from, int64_t side, int64_t k,
                                                    double *shared)
    {
        int64_t row = (along ? k : side) + threadIdx.x % ROWS, first = first_col(side, k);
        int cols_left = row < from.rows ? (int)(from.cols - first) : 0;
        const real *next = (const real *)from.data + row + first * from.stride;
#pragma unroll
        for (int col = 0; col < COLS; col += COL_STEP, next += COL_STEP * from.stride) {
            if (col < cols_left)
                __pipeline_memcpy_async(own(shared, col), next, sizeof(real));
            else
                *own(shared, col) = 0;
        }
    }

    static __device__ __forceinline__ void fetch(const pl_operand &from, int64_t side, int64_t k,
                                                 double *shared)
    {
        if (from.precision == PL_F64)
            fetch_as<double>(from, side, k, shared);
        else
            fetch_as<float>(from, side, k, shared);
    }

    /* A thread converts what it has fetched itself, which needs no barrier. */
    static __device__ __forceinline__ void convert(const pl_operand &from, int64_t side, int64_t k,
                                                   double *shared)
    {
        if (from.precision == PL_F32) {
#pragma unroll
            for (int col = 0; col < COLS; col += COL_STEP)
                *own(shared, col) = __int_as_float(__double2loint(*own(shared, col)));
        }
        if (from.exponent) {
#pragma unroll
            for (int col = 0; col < COLS; col += COL_STEP)
                *own(shared, col) *= column_scale(from, first_col(side, k) + col);
        }
    }

    /* The lane's two entries of the 8 x 8 block that starts at (side, k). */
    static __device__ __forceinline__ double2 pair(const double *shared, int side, int k)
    {
        side += lane_row();
        k += lane_column();
        if (along)
            return *(const double2 *)&shared[side * PITCH + k];
        return {shared[k * PITCH + side], shared[(k + 1) * PITCH + side]};
    }
};

/* The terms of a tile's sums: steps of STEP_DEPTH that start at first, first + step, ... */
struct depth_range {
    int64_t first, end, step;
};

template <int SIDE, bool left_along, bool right_along>
struct product_tile {
    using left_panel = panel<SIDE, left_along>;
    using right_panel = panel<SIDE, right_along>;
    static constexpr int STAGE_DOUBLES = left_panel::DOUBLES + right_panel::DOUBLES;
    static constexpr size_t STAGE_BYTES = STAGE_DOUBLES * sizeof(double);
    static constexpr int WARP_ROWS = SIDE / 2, WARP_COLS = SIDE / 4;
    static constexpr int DOWN = WARP_ROWS / SQUARE_SIDE, ACROSS = WARP_COLS / BLOCK_SIDE;

    const pl_matrix_product &product;
    int64_t row, col; /* of the tile's corner */
    slab sums[DOWN][ACROSS] = {};

    /* How many stages the device has room for, with a little to spare for a kernel's own use. */
    static int stages_on(const pl_gpu &gpu)
    {
        constexpr int SPARE_BYTES = 4096;
        return std::min(MOST_STAGES, (gpu.max_shared_bytes - SPARE_BYTES) / (int)STAGE_BYTES);
    }

    static __device__ __forceinline__ int warp_row()
    {
        return threadIdx.x / PL_WARP % 2 * WARP_ROWS;
    }

    static __device__ __forceinline__ int warp_col()
    {
        return threadIdx.x / PL_WARP / 2 * WARP_COLS;
    }

    __device__ __forceinline__ bool is_wanted(int64_t i, int64_t j) const
    {
        return i < (left_along ? product.left.cols : product.left.rows) &&
               j < (right_along ? product.right.cols : product.right.rows);
    }

    __device__ __forceinline__ void add_step(const double *left, const double *right)
    {
#pragma unroll
        for (int k = 0; k < STEP_DEPTH; k += BLOCK_SIDE) {
            double2 across[ACROSS];
#pragma unroll
            for (int j = 0; j < ACROSS; j++)
                across[j] = right_panel::pair(right, warp_col() + j * BLOCK_SIDE, k);
#pragma unroll
            for (int i = 0; i < DOWN; i++) {
                int top = warp_row() + i * SQUARE_SIDE;
                slab down = {left_panel::pair(left, top, k),
                             left_panel::pair(left, top + BLOCK_SIDE, k)};
#pragma unroll
                for (int j = 0; j < ACROSS; j++)
                    sums[i][j] = add_product(sums[i][j], down, across[j]);
            }
        }
    }

    /* A barrier must come between two calls. */
    __device__ __forceinline__ void add(depth_range range, int stages)
    {
        extern __shared__ __align__(16) double staged[];
        /* On the diagonal of a Gram matrix, both operands are the same panel. */
        bool twin = left_along == right_along && product.lower && row == col;
        bool busy = is_wanted(row + warp_row(), col + warp_col()) &&
                    !(twin && warp_row() + WARP_ROWS <= warp_col());
        int64_t ahead = range.first;
        int filling = 0;
        auto fetch_next = [&] {
            double *left = staged + filling * STAGE_DOUBLES;
            if (ahead < range.end) {
                left_panel::fetch(product.left, row, ahead, left);
                if (!twin)
                    right_panel::fetch(product.right, col, ahead, left + left_panel::DOUBLES);
            }
            __pipeline_commit();
            ahead += range.step;
            filling = filling + 1 < stages ? filling + 1 : 0;
        };
        for (int stage = 1; stage < stages; stage++)
            fetch_next();

        /* The two warps of a scheduler fetch at different times, so one of them is multiplying. */
        bool fetches_first = threadIdx.x < TILE_THREADS / 2;
        for (int64_t k = range.first; k < range.end; k += range.step) {
            double *left = staged + (filling + 1 < stages ? filling + 1 : 0) * STAGE_DOUBLES;
            double *right = left + (twin ? 0 : left_panel::DOUBLES);
            if (stages == MOST_STAGES)
                __pipeline_wait_prior(MOST_STAGES - 2);
            else
                __pipeline_wait_prior(0);
            left_panel::convert(product.left, row, k, left);
            if (!twin)
                right_panel::convert(product.right, col, k, right);
            __syncthreads();
            if (fetches_first)
                fetch_next();
            if (busy)
                add_step(left, right);
            if (!fetches_first)
                fetch_next();
        }
    }

    /* Calls visit(sum, place in out) for the wanted entries in one slab's height. */
    template <typename Visit>
    __device__ __forceinline__ void for_each_sum(int i, Visit visit)
    {
        auto visit_pair = [&](double2 &pair, int64_t r, int64_t c) {
            if (is_wanted(r, c) && (!product.lower || r >= c))
                visit(pair.x, r + c * product.stride);
            if (is_wanted(r, c + 1) && (!product.lower || r > c))
                visit(pair.y, r + (c + 1) * product.stride);
        };
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
            int64_t r = row + warp_row() + i * SQUARE_SIDE + lane_row();
            int64_t c = col + warp_col() + j * BLOCK_SIDE + lane_column();
            visit_pair(sums[i][j].top, r, c);
            visit_pair(sums[i][j].bottom, r + BLOCK_SIDE, c);
        }
    }

    /* All loads come before any store, which the compiler could not move them past. */
    __device__ __forceinline__ void store(double *out)
    {
        if (product.update != 0) {
#pragma unroll
            for (int i = 0; i < DOWN; i++)
                for_each_sum(
                    i, [&](double &sum, int64_t at) { sum = out[at] + product.update * sum; });
        }
#pragma unroll
        for (int i = 0; i < DOWN; i++)
            for_each_sum(i, [&](double &sum, int64_t at) { out[at] = sum; });
    }
};

#endif
