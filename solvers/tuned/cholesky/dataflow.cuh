/* How squares lie in memory, and pass between the thread blocks of one launch.
 *
 * Memory is first filled with a NaN that no result may equal. A reader loads a square until that
 * value has gone, so the data is its own flag and no fence is needed. Blocks take their tasks by
 * ticket and wait only for earlier tickets, which are running or done: no hang on a busy GPU. */
#ifndef PL_SOLVERS_TUNED_DATAFLOW_CUH
#define PL_SOLVERS_TUNED_DATAFLOW_CUH

#include "solvers/tuned/cholesky/cholesky.h"
#include "solvers/tuned/cholesky/square.cuh"

/* A thread block has a warp for each strip of 16 rows in a tile. Tiles of 128 rows do 16 flops for
 * each byte that they read, which is what the tensor cores need from the L2 cache. */
constexpr int TILE_STRIPS = 8;
constexpr int TILE_SIDE = TILE_STRIPS * SQUARE_SIDE;
constexpr int TILE_THREADS = TILE_STRIPS * PL_WARP;

constexpr int PENDING_BYTE = 0xff;
constexpr unsigned NAP_NANOSECONDS = 200;

/* Each block of 8 x 8 is stored row by row. */
struct stored_slab {
    double2 top[PL_WARP], bottom[PL_WARP];
};

struct stored_square {
    stored_slab left, right;
};

struct stored_band {
    double2 left[PL_WARP], right[PL_WARP];
};

/* The lower triangle of squares is stored strip by strip. */
__host__ __device__ inline int64_t square_index(int strip, int column)
{
    return (int64_t)strip * (strip + 1) / 2 + column;
}

__device__ __forceinline__ stored_square *square_at(const pl_factor &factor, int strip, int column)
{
    return (stored_square *)factor.squares + square_index(strip, column);
}

__device__ __forceinline__ stored_slab *inverses_at(const pl_factor &factor, int strip)
{
    return (stored_slab *)factor.inverses + strip;
}

inline int tile_count(const pl_factor &factor)
{
    return (int)pl_ceil_div(factor.strips, TILE_STRIPS);
}

inline pl_status mark_pending(pl_context *context, void *start, const void *end)
{
    PL_CUDA_TRY(context, cudaMemsetAsync(start, PENDING_BYTE, (const char *)end - (char *)start,
                                         pl_stream(context)));
    return PL_OK;
}

/* The block's place in the order of arrival. A lone block needs no counter, and so no fill. */
__device__ inline int take_ticket(unsigned *pending_counter)
{
    __shared__ unsigned ticket;
    if (gridDim.x == 1)
        return 0;
    if (threadIdx.x == 0)
        ticket = atomicAdd(pending_counter, 1) + 1;
    __syncthreads();
    return (int)ticket;
}

/* Plain access: to shared memory, or to what an earlier launch wrote. */

__device__ __forceinline__ slab load(const stored_slab &from)
{
    return {from.top[lane_index()], from.bottom[lane_index()]};
}

__device__ __forceinline__ square load(const stored_square &from)
{
    return {load(from.left), load(from.right)};
}

__device__ __forceinline__ band load(const stored_band &from)
{
    return {from.left[lane_index()], from.right[lane_index()]};
}

__device__ __forceinline__ void store(stored_band &to, band value)
{
    to.left[lane_index()] = value.left;
    to.right[lane_index()] = value.right;
}

__device__ __forceinline__ void store(stored_slab &to, slab value)
{
    to.top[lane_index()] = value.top;
    to.bottom[lane_index()] = value.bottom;
}

__device__ __forceinline__ void store(stored_square &to, square value)
{
    store(to.left, value.left);
    store(to.right, value.right);
}

/* Access between blocks. */

__device__ __forceinline__ bool is_pending(double value)
{
    return __double2hiint(value) == -1;
}

__device__ __forceinline__ bool is_pending(double2 block)
{
    return is_pending(block.x) | is_pending(block.y);
}

__device__ __forceinline__ bool is_pending(slab value)
{
    return is_pending(value.top) | is_pending(value.bottom);
}

template <typename Half>
__device__ __forceinline__ bool is_pending(halves<Half> value)
{
    return is_pending(value.left) | is_pending(value.right);
}

/* The input may hold that very NaN, and arithmetic hands it on: make it another one. */
__device__ __forceinline__ double never_pending(double value)
{
    return __hiloint2double(umin(__double2hiint(value), 0xfffffffeU), __double2loint(value));
}

__device__ __forceinline__ void publish(double2 *to, double2 block)
{
    asm volatile("st.relaxed.gpu.global.v2.f64 [%0], {%1,%2};" ::"l"(to + lane_index()),
                 "d"(never_pending(block.x)), "d"(never_pending(block.y)));
}

__device__ __forceinline__ void publish(stored_slab *to, slab value)
{
    publish(to->top, value.top);
    publish(to->bottom, value.bottom);
}

__device__ __forceinline__ void publish(stored_square *to, square value)
{
    publish(&to->left, value.left);
    publish(&to->right, value.right);
}

__device__ __forceinline__ void publish(stored_band *to, band value)
{
    publish(to->left, value.left);
    publish(to->right, value.right);
}

/* Loads the first `rows` rows, which may still be pending; the others are zero. */
__device__ __forceinline__ double2 fetch(const double2 *from, int rows)
{
    double2 block = {};
    if (rows >= BLOCK_SIDE || lane_row() < rows)
        asm volatile("ld.relaxed.gpu.global.v2.f64 {%0,%1}, [%2];"
                     : "=d"(block.x), "=d"(block.y)
                     : "l"(from + lane_index()));
    return block;
}

__device__ __forceinline__ band fetch(const stored_band *from, int rows)
{
    return {fetch(from->left, rows), fetch(from->right, rows)};
}

__device__ __forceinline__ slab fetch(const stored_slab *from)
{
    return {fetch(from->top, BLOCK_SIDE), fetch(from->bottom, BLOCK_SIDE)};
}

__device__ __forceinline__ square fetch(const stored_square *from)
{
    return {fetch(&from->left), fetch(&from->right)};
}

/* Fetches two things again until both have arrived. Warps off the critical path are patient: they
 * watch a single row, since hundreds of them reloading everything would choke the cache. */
template <typename First, typename StoredFirst, typename Second, typename StoredSecond,
          typename... Rows>
__device__ __forceinline__ void await(First &first, const StoredFirst *first_from, Second &second,
                                      const StoredSecond *second_from, bool patient, Rows... rows)
{
    while (__any_sync(PL_ALL_LANES, is_pending(first) | is_pending(second))) {
        while (patient &&
               __any_sync(PL_ALL_LANES, is_pending(fetch((const double2 *)first_from, 1)) |
                                            is_pending(fetch((const double2 *)second_from, 1))))
            __nanosleep(NAP_NANOSECONDS);
        first = fetch(first_from, rows...);
        second = fetch(second_from, rows...);
    }
}

#endif
