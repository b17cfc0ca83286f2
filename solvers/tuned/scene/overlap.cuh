/* Finds the points that two groups of cameras both see, with no list of pairs of observations.
 *
 * A group is a run of consecutive cameras, and has a bit for each point. Its words are dealt out in
 * turn to slices, since shared points come in runs. One warp intersects one slice of two groups. */
#ifndef PL_SOLVERS_TUNED_SCENE_OVERLAP_CUH
#define PL_SOLVERS_TUNED_SCENE_OVERLAP_CUH

#include "solvers/gpu/scene_index.cuh"

constexpr int PL_OVERLAP_READ_AHEAD = 8;

struct pl_overlap {
    int32_t groups, group_size;
    int32_t slices, slice_words;
    uint32_t *sees;
    int *has_repeats; /* some group sees a point more than once */
};

/* Shared points that await a full batch, in a warp's shared memory. */
struct pl_overlap_queue {
    int32_t points[PL_WARP * PL_WARP + PL_WARP];
};

void pl_overlap_lay_out(pl_overlap *overlap, const pl_scene_index &index, int32_t group_size,
                        pl_layout *layout);
pl_status pl_overlap_mark(pl_context *context, const pl_overlap &overlap,
                          const pl_scene_index &index);

/* Pairs of groups are numbered as for pl_pair_at. */
__host__ __device__ inline int32_t pl_overlap_pairs(const pl_overlap &overlap)
{
    return overlap.groups * (overlap.groups + 1) / 2;
}

__host__ __device__ inline uint32_t *pl_overlap_slice(const pl_overlap &overlap, int64_t group,
                                                      int32_t slice)
{
    return overlap.sees + (group * overlap.slices + slice) * overlap.slice_words;
}

/* Appends the points of each lane's word to the queue, and returns its new length. */
__device__ inline int pl_overlap_enqueue(uint32_t word, int32_t first_point,
                                         pl_overlap_queue &queue, int length)
{
    if (!__any_sync(PL_ALL_LANES, word))
        return length;
    int end = __popc(word);
#pragma unroll
    for (int distance = 1; distance < PL_WARP; distance *= 2) {
        int before = __shfl_up_sync(PL_ALL_LANES, end, distance);
        end += pl_lane() >= distance ? before : 0;
    }
    for (int place = length + end - __popc(word); word != 0; word &= word - 1)
        queue.points[place++] = first_point + __ffs(word) - 1;
    __syncwarp();
    return length + __shfl_sync(PL_ALL_LANES, end, PL_WARP - 1);
}

/* The whole warp calls visit(points, count) on batches of shared points, full but for the last. */
template <typename Visit>
__device__ __forceinline__ void pl_overlap_visit(const pl_overlap &overlap, pl_index_pair pair,
                                                 int32_t slice, pl_overlap_queue &queue,
                                                 Visit visit)
{
    const uint32_t *row_sees = pl_overlap_slice(overlap, pair.row, slice);
    const uint32_t *column_sees = pl_overlap_slice(overlap, pair.column, slice);
    auto both_see = [&](int32_t word) {
        int32_t inside = min(word, overlap.slice_words - 1);
        uint32_t both = row_sees[inside] & column_sees[inside];
        return word == inside ? both : 0;
    };
    uint32_t ahead[PL_OVERLAP_READ_AHEAD] = {}; /* most are zero, so reading is the work */
    int waiting = 0;
    for (int32_t first = 0; first < overlap.slice_words; first += PL_WARP) {
        int32_t word = first + pl_lane();
        bool spent = first % (PL_OVERLAP_READ_AHEAD * PL_WARP) == 0;
        if (spent) {
#pragma unroll
            for (int i = 0; i < PL_OVERLAP_READ_AHEAD; i++)
                ahead[i] = both_see(word + i * PL_WARP);
        }
        uint32_t shared = ahead[0];
#pragma unroll
        for (int i = 1; i < PL_OVERLAP_READ_AHEAD; i++)
            ahead[i - 1] = ahead[i];
        int32_t first_point = shared ? (word * overlap.slices + slice) * PL_WARP : 0;
        waiting = pl_overlap_enqueue(shared, first_point, queue, waiting);
        int least = first + PL_WARP < overlap.slice_words ? PL_WARP : 1;
        while (waiting >= least) {
            int count = min(waiting, PL_WARP);
            waiting -= count;
            visit(queue.points + waiting, count);
            __syncwarp();
        }
    }
}

/* The positions in index.by_point at which a group sees a point: from x up to y. */
__device__ inline int2 pl_overlap_views(const pl_overlap &overlap, const pl_scene_index &index,
                                        int32_t group, int32_t point)
{
    const pl_grouping &tracks = index.by_point;
    int32_t begin = tracks.start[point];
    int32_t track_end = tracks.start[point + 1];
    int32_t first_camera = group * overlap.group_size;
    begin += (int32_t)pl_lower_bound(tracks.other + begin, track_end - begin, first_camera);
    int32_t end = begin + 1;
    while (end < track_end && tracks.other[end] < first_camera + overlap.group_size)
        end++;
    return {begin, end};
}

#endif
