/* One thread block's tile of a matrix product, on the FP64 tensor cores.
 *
 * The block's eight warps lie two down and four across the tile, which they hold in registers.
 * Operands pass through registers on their way to shared memory, one step ahead of their use. That
 * hides the latency, and lets one kernel take any precision, alignment and scaling. */
#ifndef PL_SOLVERS_TUNED_QR_TILE_CUH
#define PL_SOLVERS_TUNED_QR_TILE_CUH

#include "solvers/tuned/cholesky/square.cuh"
#include "solvers/tuned/qr/operand.cuh"

constexpr int TILE_THREADS = 256;

template <int side, int depth, int buffers, int resident>
struct tile_shape {
    static constexpr int SIDE = side, DEPTH = depth, BUFFERS = buffers, RESIDENT = resident;
    static constexpr int PANEL_DOUBLES = SIDE * (DEPTH + 8);
    static constexpr size_t SHARED_BYTES = BUFFERS * 2 * PANEL_DOUBLES * sizeof(double);
};

/* The small one fits any card. The large one halves the traffic from the second-level cache. */
using small_tile = tile_shape<64, 32, 1, 2>;
using large_tile = tile_shape<128, 16, 2, 1>;

/* One step's part of an operand. With `along`, the product's sums run down the stored columns. */
template <typename Shape, bool along>
struct panel {
    static constexpr int ROWS = along ? Shape::DEPTH : Shape::SIDE;
    static constexpr int PITCH = ROWS + (along ? 8 : 2); /* keeps pair() free of bank conflicts */
    static constexpr int COL_STEP = TILE_THREADS / ROWS;
    static constexpr int COUNT = Shape::SIDE * Shape::DEPTH / TILE_THREADS;

    double bits[COUNT]; /* a float waits unconverted, since converting would wait for the load */

    static __device__ __forceinline__ int64_t first_col(int64_t side, int64_t k)
    {
        return (along ? side : k) + threadIdx.x / ROWS;
    }

    __device__ __forceinline__ void fetch(const pl_operand &from, int64_t side, int64_t k)
    {
        int64_t row = (along ? k : side) + threadIdx.x % ROWS, col = first_col(side, k);
        int cols_left = row < from.rows ? (int)(from.cols - col) : 0;
        int64_t offset = row + col * from.stride, step = COL_STEP * from.stride;
        if (from.precision == PL_F64) {
            const double *next = (const double *)from.data + offset;
#pragma unroll
            for (int i = 0; i < COUNT; i++, next += step)
                bits[i] = i * COL_STEP < cols_left ? *next : 0;
        } else {
            const int *next = (const int *)from.data + offset;
#pragma unroll
            for (int i = 0; i < COUNT; i++, next += step)
                bits[i] = __hiloint2double(0, i * COL_STEP < cols_left ? *next : 0);
        }
    }

    __device__ __forceinline__ void stash(const pl_operand &from, int64_t side, int64_t k,
                                          double *shared)
    {
        if (from.precision == PL_F32) {
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                bits[i] = __int_as_float(__double2loint(bits[i]));
        }
        if (from.exponent) {
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                bits[i] *= column_scale(from, first_col(side, k) + i * COL_STEP);
        }
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            shared[threadIdx.x % ROWS + (threadIdx.x / ROWS + i * COL_STEP) * PITCH] = bits[i];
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

/* The terms of a tile's sums: steps of the shape's depth that start at first, first + step, ... */
struct depth_range {
    int64_t first, end, step;
};

template <typename Shape, bool left_along, bool right_along>
struct product_tile {
    using left_panel = panel<Shape, left_along>;
    using right_panel = panel<Shape, right_along>;
    static constexpr int WARP_ROWS = Shape::SIDE / 2, WARP_COLS = Shape::SIDE / 4;
    static constexpr int DOWN = WARP_ROWS / SQUARE_SIDE, ACROSS = WARP_COLS / BLOCK_SIDE;

    const pl_matrix_product &product;
    int64_t row, col; /* of the tile's corner */
    slab sums[DOWN][ACROSS] = {};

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
        for (int k = 0; k < Shape::DEPTH; k += BLOCK_SIDE) {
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

    __device__ __forceinline__ void add(depth_range range, double *shared)
    {
        /* On the diagonal of a Gram matrix, both operands are the same panel. */
        bool twin = left_along == right_along && product.lower && row == col;
        bool busy = is_wanted(row + warp_row(), col + warp_col()) &&
                    !(twin && warp_row() + WARP_ROWS <= warp_col());
        left_panel left;
        right_panel right;
        auto fetch = [&](int64_t k) {
            left.fetch(product.left, row, k);
            if (!twin)
                right.fetch(product.right, col, k);
        };
        fetch(range.first);
        int buffer = 0;
        for (int64_t k = range.first; k < range.end; k += range.step) {
            double *left_shared = shared + buffer * 2 * Shape::PANEL_DOUBLES;
            double *right_shared = left_shared + (twin ? 0 : Shape::PANEL_DOUBLES);
            if (Shape::BUFFERS == 1)
                __syncthreads();
            left.stash(product.left, row, k, left_shared);
            if (!twin)
                right.stash(product.right, col, k, right_shared);
            if (k + range.step < range.end)
                fetch(k + range.step);
            __syncthreads();
            if (busy)
                add_step(left_shared, right_shared);
            buffer = (buffer + 1) % Shape::BUFFERS;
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
