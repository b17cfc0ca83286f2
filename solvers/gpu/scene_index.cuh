/* A scene's observations grouped by point and by camera, and how threads share out each grouping.
 *
 * Points are renumbered: longest track first, then by their lowest and highest camera. The lanes of
 * a warp then finish together, and tend to read the same cameras. The short tracks of a large
 * scene are in that order within each band of cameras. */
#ifndef PL_SOLVERS_GPU_SCENE_INDEX_CUH
#define PL_SOLVERS_GPU_SCENE_INDEX_CUH

#include "solvers/gpu/kernel.cuh"

constexpr int PL_TRACK_CLASSES = 3;

/* Consecutive points that each get 2^lane_bits lanes. */
struct pl_track_class {
    int64_t first_thread; /* a multiple of the warp */
    int32_t first_point, end_point;
    int lane_bits;
};

/* A run of one camera's observations, for one warp. Spare chunks have a negative camera. */
struct pl_chunk {
    int32_t camera, begin, end;
};

/* Group g holds the positions from start[g] to start[g + 1]. */
struct pl_grouping {
    int32_t *start;
    int32_t *other;       /* the camera of a point's observation, or the point of a camera's */
    int32_t *observation; /* its number in the caller's arrays */
};

struct pl_scene_index {
    int32_t cameras, points, observations;
    int32_t *callers_point; /* the caller's number for each of our points */

    pl_grouping by_point; /* cameras ascend within a point */
    pl_track_class classes[PL_TRACK_CLASSES];
    int64_t point_threads;
    double typical_span; /* the geometric mean distance from a point's first camera to its last */
    double view_pairs;   /* how many pairs of observations have the same point */

    pl_grouping by_camera; /* points ascend within a camera, so repeats are neighbours */
    int32_t chunk_size, chunk_count;
    int32_t *first_chunk; /* for each camera, and one past the last */
    pl_chunk *chunks;
};

/* Refuses a scene whose counts do not fit the 32-bit indices. */
pl_status pl_scene_index_size(pl_context *context, const pl_scene_pattern *pattern,
                              pl_scene_index *index);
void pl_scene_index_lay_out(pl_scene_index *index, pl_layout *layout);

size_t pl_scene_index_scratch_bytes(const pl_scene_index *index);

/* Waits for the stream. An index out of range is misuse. */
pl_status pl_scene_index_build(pl_context *context, const pl_scene_pattern *pattern, void *scratch,
                               pl_scene_index *index);

/* A thread's share of a point: positions begin, begin + lanes, ... below end. */
struct pl_track_share {
    int32_t point, begin, end;
    int lanes;
    bool exists, leads; /* one lane of each point leads */
};

/* For a launch of index.point_threads threads. */
__device__ __forceinline__ pl_track_share pl_share_track(const pl_scene_index &index)
{
    int64_t thread = pl_thread_index();
    pl_track_class own = index.classes[0];
#pragma unroll
    for (int i = 1; i < PL_TRACK_CLASSES; i++)
        if (thread >= index.classes[i].first_thread)
            own = index.classes[i];
    int lanes = 1 << own.lane_bits;
    int lane = threadIdx.x & (lanes - 1);
    int32_t point = own.first_point + (int32_t)((thread - own.first_thread) >> own.lane_bits);
    if (point >= own.end_point)
        return {0, 0, 0, lanes, false, false};
    const int32_t *start = index.by_point.start;
    return {point, start[point] + lane, start[point + 1], lanes, true, lane == 0};
}

/* Adds up each value over the lanes of a point. The whole warp calls it. */
template <typename T, int count>
__device__ __forceinline__ void pl_track_sum(const pl_track_share &share, T (&values)[count])
{
    for (int distance = share.lanes / 2; distance > 0; distance /= 2)
#pragma unroll
        for (int i = 0; i < count; i++)
            values[i] += __shfl_xor_sync(PL_ALL_LANES, values[i], distance);
}

__device__ __forceinline__ int64_t pl_warp_index()
{
    return pl_thread_index() / PL_WARP;
}

__device__ __forceinline__ int pl_lane()
{
    return threadIdx.x % PL_WARP;
}

/* Adds up each value over the warp, all of which calls it. In each round a lane keeps half of its
 * values and hands its partner the rest, so there are about as many shuffles as values. */
template <int count, int distance = 1>
__device__ __forceinline__ void pl_store_warp_sums(const double (&values)[count], double *out,
                                                   int total = count)
{
    if constexpr (distance == PL_WARP) {
#pragma unroll
        for (int i = 0; i < count; i++)
            if (i * PL_WARP + pl_lane() < total)
                out[i * PL_WARP + pl_lane()] = values[i];
    } else {
        bool keeps_odd = pl_lane() & distance;
        double kept[(count + 1) / 2];
#pragma unroll
        for (int i = 0; i < count; i += 2) {
            double even = values[i];
            double odd = i + 1 < count ? values[i + 1] : 0;
            kept[i / 2] = (keeps_odd ? odd : even) +
                          __shfl_xor_sync(PL_ALL_LANES, keeps_odd ? even : odd, distance);
        }
        pl_store_warp_sums<(count + 1) / 2, 2 * distance>(kept, out, total);
    }
}

/* Past either end, a spare one. */
__device__ __forceinline__ pl_chunk pl_chunk_at(const pl_scene_index &index, int64_t number)
{
    return number >= 0 && number < index.chunk_count ? index.chunks[number] : pl_chunk{-1, 0, 0};
}

inline pl_grid pl_warps(int64_t count, int block_threads)
{
    return {pl_ceil_div(count * PL_WARP, block_threads), block_threads};
}

#endif
