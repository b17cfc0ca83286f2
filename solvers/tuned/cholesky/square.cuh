/* Arithmetic on 16 x 16 matrices that one warp holds in registers, on the FP64 tensor cores.
 *
 * An 8 x 8 block is a double2 in each lane: lane 4 g + t has row g, columns 2 t and 2 t + 1. The
 * tensor instruction returns results in that layout and, since the order of a sum's terms is free,
 * accepts it for both factors too. So products chain with no shuffle. */
#ifndef PL_SOLVERS_TUNED_SQUARE_CUH
#define PL_SOLVERS_TUNED_SQUARE_CUH

#include "solvers/gpu/kernel.cuh"

constexpr int BLOCK_SIDE = 8;
constexpr int SQUARE_SIDE = 16;

/* 16 x 8 */
struct slab {
    double2 top, bottom;
};

struct square {
    slab left, right;
};

__device__ __forceinline__ int lane_index()
{
    return threadIdx.x % PL_WARP;
}

/* The shuffle tells the compiler that branches on it never split a warp. */
__device__ __forceinline__ int warp_index()
{
    return __shfl_sync(PL_ALL_LANES, threadIdx.x / PL_WARP, 0);
}

__device__ __forceinline__ int lane_row()
{
    return lane_index() / 4;
}

/* The first of the lane's two columns. */
__device__ __forceinline__ int lane_column()
{
    return lane_index() % 4 * 2;
}

/* Calls visit(entry, row, column) for the lane's entries of a square. */
template <typename Visit>
__device__ __forceinline__ void for_each_entry(square &s, Visit visit)
{
    auto visit_block = [&](double2 &block, int row, int column) {
        visit(block.x, row + lane_row(), column + lane_column());
        visit(block.y, row + lane_row(), column + lane_column() + 1);
    };
    visit_block(s.left.top, 0, 0);
    visit_block(s.left.bottom, BLOCK_SIDE, 0);
    visit_block(s.right.top, 0, BLOCK_SIDE);
    visit_block(s.right.bottom, BLOCK_SIDE, BLOCK_SIDE);
}

/* c + a b' for cards before sm_90, which lack the instruction for a whole slab. */
__device__ __forceinline__ double2 add_product(double2 c, double2 a, double2 b)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%5}, {%0,%1};"
        : "+&d"(c.x), "+&d"(c.y)
        : "d"(a.x), "d"(b.x), "d"(a.y), "d"(b.y));
#else
#pragma unroll 1
    for (int k = 0; k < 4; k++) {
        auto from = [k](double value, int row) {
            return __shfl_sync(PL_ALL_LANES, value, 4 * row + k);
        };
        double even = from(a.x, lane_row()), odd = from(a.y, lane_row());
        c.x += even * from(b.x, lane_column()) + odd * from(b.y, lane_column());
        c.y += even * from(b.x, lane_column() + 1) + odd * from(b.y, lane_column() + 1);
    }
#endif
    return c;
}

/* c + a b' */
__device__ __forceinline__ slab add_product(slab c, slab a, double2 b)
{
#if __CUDA_ARCH__ >= 900
    slab d;
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};"
        : "=d"(d.top.x), "=d"(d.top.y), "=d"(d.bottom.x), "=d"(d.bottom.y)
        : "d"(a.top.x), "d"(a.bottom.x), "d"(a.top.y), "d"(a.bottom.y), "d"(b.x), "d"(b.y),
          "d"(c.top.x), "d"(c.top.y), "d"(c.bottom.x), "d"(c.bottom.y));
    return d;
#else
    return {add_product(c.top, a.top, b), add_product(c.bottom, a.bottom, b)};
#endif
}

/* c - a b' */
__device__ __forceinline__ slab subtract_product(slab c, slab a, double2 b)
{
    return add_product(c, {{-a.top.x, -a.top.y}, {-a.bottom.x, -a.bottom.y}}, b);
}

__device__ __forceinline__ square subtract_product(square c, square a, square b)
{
    c.left = subtract_product(c.left, a.left, b.left.top);
    c.right = subtract_product(c.right, a.left, b.left.bottom);
    c.left = subtract_product(c.left, a.right, b.right.top);
    c.right = subtract_product(c.right, a.right, b.right.bottom);
    return c;
}

/* Solves x t' = c for a triangular block. A product with the inverse alone would lose cond(t) in
 * the residual; one correction makes it as good as substitution while cond(t)^2 u < 1. */
__device__ __forceinline__ slab divide(slab c, double2 triangle, double2 inverse)
{
    slab x = add_product(slab{}, c, inverse);
    return add_product(x, subtract_product(c, x, triangle), inverse);
}

/* Solves x t' = c for a lower triangular square, given the inverses of its diagonal blocks. */
__device__ __forceinline__ square divide_lower(square c, square t, slab inverses)
{
    slab left = divide(c.left, t.left.top, inverses.top);
    slab rest = subtract_product(c.right, left, t.left.bottom);
    return {left, divide(rest, t.right.bottom, inverses.bottom)};
}

__device__ __forceinline__ square divide_upper(square c, square t, slab inverses)
{
    slab right = divide(c.right, t.right.bottom, inverses.bottom);
    slab rest = subtract_product(c.left, right, t.right.top);
    return {divide(rest, t.left.top, inverses.top), right};
}

#endif
