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

/* 16 columns */
template <typename Half>
struct halves {
    Half left, right;
};

using square = halves<slab>;
using band = halves<double2>; /* 8 x 16 */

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

/* Calls visit(entry, row, column) for the lane's entries. */
template <typename Visit>
__device__ __forceinline__ void for_each_entry(double2 &block, Visit visit, int left = 0,
                                               int top = 0)
{
    visit(block.x, top + lane_row(), left + lane_column());
    visit(block.y, top + lane_row(), left + lane_column() + 1);
}

template <typename Visit>
__device__ __forceinline__ void for_each_entry(slab &s, Visit visit, int left = 0)
{
    for_each_entry(s.top, visit, left);
    for_each_entry(s.bottom, visit, left, BLOCK_SIDE);
}

template <typename Half, typename Visit>
__device__ __forceinline__ void for_each_entry(halves<Half> &h, Visit visit)
{
    for_each_entry(h.left, visit);
    for_each_entry(h.right, visit, BLOCK_SIDE);
}

/* c + a b' over four columns of a and b, one from each lane of a row. */
__device__ __forceinline__ double2 add_half_product(double2 c, double a, double b)
{
#if __CUDA_ARCH__ >= 800
    double2 d;
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%4,%5};"
        : "=d"(d.x), "=d"(d.y)
        : "d"(a), "d"(b), "d"(c.x), "d"(c.y));
    return d;
#else
#pragma unroll 1
    for (int k = 0; k < 4; k++) {
        double factor = __shfl_sync(PL_ALL_LANES, a, 4 * lane_row() + k);
        c.x += factor * __shfl_sync(PL_ALL_LANES, b, 4 * lane_column() + k);
        c.y += factor * __shfl_sync(PL_ALL_LANES, b, 4 * (lane_column() + 1) + k);
    }
    return c;
#endif
}

/* c + a b' */
__device__ __forceinline__ double2 add_product(double2 c, double2 a, double2 b)
{
    return add_half_product(add_half_product(c, a.x, b.x), a.y, b.y);
}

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
__device__ __forceinline__ double2 subtract_product(double2 c, double2 a, double2 b)
{
    return add_product(c, {-a.x, -a.y}, b);
}

__device__ __forceinline__ slab subtract_product(slab c, slab a, double2 b)
{
    return add_product(c, {{-a.top.x, -a.top.y}, {-a.bottom.x, -a.bottom.y}}, b);
}

template <typename Half>
__device__ __forceinline__ halves<Half> subtract_product(halves<Half> c, halves<Half> a, square b)
{
    c.left = subtract_product(c.left, a.left, b.left.top);
    c.right = subtract_product(c.right, a.left, b.left.bottom);
    c.left = subtract_product(c.left, a.right, b.right.top);
    c.right = subtract_product(c.right, a.right, b.right.bottom);
    return c;
}

/* Solves x t' = c for a triangular block. A product with the inverse alone loses cond(t) in the
 * residual; one correction makes it as good as substitution while cond(t)^2 u < 1. */
template <typename Half>
__device__ __forceinline__ Half divide(Half c, double2 triangle, double2 inverse)
{
    Half x = add_product(Half{}, c, inverse);
    return add_product(x, subtract_product(c, x, triangle), inverse);
}

/* Solves x t' = c for a lower triangular square, given the inverses of its diagonal blocks. */
template <typename Half>
__device__ __forceinline__ halves<Half> divide_lower(halves<Half> c, square t, slab inverses)
{
    Half left = divide(c.left, t.left.top, inverses.top);
    Half rest = subtract_product(c.right, left, t.left.bottom);
    return {left, divide(rest, t.right.bottom, inverses.bottom)};
}

template <typename Half>
__device__ __forceinline__ halves<Half> divide_upper(halves<Half> c, square t, slab inverses)
{
    Half right = divide(c.right, t.right.bottom, inverses.bottom);
    Half rest = subtract_product(c.left, right, t.right.top);
    return {divide(rest, t.left.top, inverses.top), right};
}

#endif
