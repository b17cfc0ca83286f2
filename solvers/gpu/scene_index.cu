/* Builds a scene's index on the device, with four stable sorts. */
#include "solvers/gpu/scene_index.cuh"

#include "solvers/gpu/gather.h"
#include "solvers/gpu/sort.h"

#include <algorithm>

/* A point's sort key holds its track length and two cameras, each cut down to fit 30 bits. */
constexpr int LENGTH_KEYS = 64;
constexpr int CAMERA_KEYS = 4096;

/* Too many points for the cache go in bands of cameras, so that the whole card reads the same few
 * cameras at a time. With fewer, it is better that all long tracks start first. */
constexpr int FEWEST_BANDED_POINTS = 400000;
constexpr int BAND_KEYS = 64;

/* A lane walks at most a dozen observations, until a whole warp has the point. */
constexpr struct {
    int shortest, lane_bits;
} TRACK_CLASSES[PL_TRACK_CLASSES] = {{49, 5}, {13, 2}, {0, 0}};
constexpr int SHORT_LENGTHS = TRACK_CLASSES[PL_TRACK_CLASSES - 2].shortest;

/* Long chunks spread the cost of a warp's final sums; short ones fill the card on small scenes. */
constexpr int SHORTEST_CHUNK = 64;
constexpr int LONGEST_CHUNK = 512;
constexpr int WANTED_CHUNKS = 1536;

constexpr float STEPS_IN_AN_OCTAVE = 16;

constexpr int64_t MAX_COUNT = INT32_MAX - 2 * LONGEST_CHUNK; /* loops may step past the end */

struct track {
    int32_t length, highest_camera, lowest_from_top; /* all start at zero and only grow */
};

/* What the host needs to know afterwards. */
struct findings {
    int32_t class_ends[PL_TRACK_CLASSES];
    int32_t has_bad_index;
    unsigned long long span_logarithms, view_pairs; /* integers, which add up in any order */
};

struct builder {
    const pl_scene_index *index;
    track *tracks;
    int32_t *rank; /* our number for each of the caller's points */
    int32_t *keys, *sorted_keys, *sequence;
    findings *found;
    void *scratch;
};

pl_status pl_scene_index_size(pl_context *context, const pl_scene_pattern *pattern,
                              pl_scene_index *index)
{
    if (std::max({pattern->cameras * PL_CAMERA_SIZE, pattern->points, pattern->observations}) >
        MAX_COUNT)
        return pl_fail(context, PL_UNSUPPORTED, "the scene is too large for 32-bit indices");
    index->cameras = (int32_t)pattern->cameras;
    index->points = (int32_t)pattern->points;
    index->observations = (int32_t)pattern->observations;
    int32_t even_share = index->observations / WANTED_CHUNKS / SHORTEST_CHUNK * SHORTEST_CHUNK;
    index->chunk_size = std::clamp(even_share, SHORTEST_CHUNK, LONGEST_CHUNK);
    index->chunk_count = index->cameras + index->observations / index->chunk_size;
    return PL_OK;
}

static pl_grouping take_grouping(pl_layout *layout, int64_t groups, int64_t observations)
{
    return {pl_take<int32_t>(layout, groups + 1), pl_take<int32_t>(layout, observations),
            pl_take<int32_t>(layout, observations)};
}

void pl_scene_index_lay_out(pl_scene_index *index, pl_layout *layout)
{
    index->callers_point = pl_take<int32_t>(layout, index->points);
    index->by_point = take_grouping(layout, index->points, index->observations);
    index->by_camera = take_grouping(layout, index->cameras, index->observations);
    index->first_chunk = pl_take<int32_t>(layout, index->cameras + 1);
    index->chunks = pl_take<pl_chunk>(layout, index->chunk_count);
}

static int64_t most_items(const pl_scene_index *index)
{
    return std::max({index->observations, index->points, index->cameras + 1});
}

static builder lay_out_builder(const pl_scene_index *index, pl_layout *layout)
{
    builder work = {};
    work.index = index;
    int64_t items = most_items(index);
    work.found = pl_take<findings>(layout, 1); /* one fill clears this and the tracks */
    work.tracks = pl_take<track>(layout, index->points);
    work.rank = pl_take<int32_t>(layout, index->points);
    for (int32_t **array : {&work.keys, &work.sorted_keys, &work.sequence})
        *array = pl_take<int32_t>(layout, items);

    work.scratch = pl_take<char>(layout, (int64_t)pl_sort_scratch_bytes(items));
    return work;
}

size_t pl_scene_index_scratch_bytes(const pl_scene_index *index)
{
    pl_layout measured = {};
    lay_out_builder(index, &measured);
    return measured.bytes;
}

/* A bad index is never followed. It only spoils the order, and the index is then thrown away. */
static __device__ bool is_in_range(const pl_scene_pattern &pattern, int64_t observation)
{
    return (uint32_t)pattern.camera_index[observation] < pattern.cameras &&
           (uint32_t)pattern.point_index[observation] < pattern.points;
}

static __global__ void measure_tracks(pl_scene_pattern pattern, track *tracks, findings *found)
{
    int64_t i = pl_thread_index();
    if (i >= pattern.observations)
        return;
    if (!is_in_range(pattern, i)) {
        found->has_bad_index = 1;
        return;
    }
    track *own = &tracks[pattern.point_index[i]];
    int32_t camera = pattern.camera_index[i];
    atomicAdd(&own->length, 1);
    atomicMax(&own->highest_camera, camera);
    atomicMax(&own->lowest_from_top, (int32_t)pattern.cameras - 1 - camera);
}

static __host__ __device__ int32_t camera_keys(int32_t cameras)
{
    return (min(cameras, CAMERA_KEYS - 1) / BAND_KEYS + 1) * BAND_KEYS;
}

/* The least key of a track of this length. */
static __host__ __device__ int32_t length_key(int32_t cameras, int32_t length)
{
    return max(LENGTH_KEYS - 1 - length, 0) * camera_keys(cameras) * camera_keys(cameras);
}

static __device__ int32_t point_key(int32_t cameras, int32_t points, track own)
{
    int64_t levels = camera_keys(cameras);
    int64_t lowest = max(cameras - 1 - own.lowest_from_top, 0) * levels / max(cameras, 1);
    int64_t highest = own.highest_camera * levels / max(cameras, 1);
    if (points < FEWEST_BANDED_POINTS || own.length >= SHORT_LENGTHS)
        return length_key(cameras, own.length) + (int32_t)(lowest * levels + highest);
    int64_t run = lowest / BAND_KEYS * SHORT_LENGTHS + SHORT_LENGTHS - 1 - own.length;
    int64_t place = (run * BAND_KEYS + lowest % BAND_KEYS) * levels + highest;
    return length_key(cameras, SHORT_LENGTHS - 1) + (int32_t)place;
}

static __global__ void key_points(int32_t cameras, int32_t points, const track *tracks,
                                  int32_t *keys, findings *found)
{
    int64_t point = pl_thread_index();
    track own = point < points ? tracks[point] : track{};
    int32_t span = max(own.highest_camera + own.lowest_from_top + 1 - cameras, 1);
    int logarithms = pl_block_sum((int)(STEPS_IN_AN_OCTAVE * log2f((float)span)));
    long long pairs = pl_block_sum((long long)own.length * (own.length - 1) / 2);
    if (threadIdx.x == 0) {
        atomicAdd(&found->span_logarithms, (unsigned long long)logarithms);
        atomicAdd(&found->view_pairs, (unsigned long long)pairs);
    }
    if (point < points)
        keys[point] = point_key(cameras, points, own);
}

static __global__ void invert(int32_t count, const int32_t *permutation, int32_t *inverse)
{
    int64_t i = pl_thread_index();
    if (i < count)
        inverse[permutation[i]] = (int32_t)i;
}

struct class_keys {
    int32_t end[PL_TRACK_CLASSES];
};

static __global__ void find_classes(int32_t points, const int32_t *sorted_keys, class_keys keys,
                                    findings *found)
{
    found->class_ends[threadIdx.x] =
        (int32_t)pl_lower_bound(sorted_keys, points, keys.end[threadIdx.x]);
}

static pl_status renumber_points(pl_context *context, const pl_scene_pattern *pattern,
                                 const builder &work)
{
    const pl_scene_index &index = *work.index;
    PL_CUDA_TRY(context, cudaMemsetAsync(work.found, 0,
                                         (char *)(work.tracks + index.points) - (char *)work.found,
                                         pl_stream(context)));
    PL_GPU_TRY(pl_launch_each(context, measure_tracks, index.observations, *pattern, work.tracks,
                              work.found));
    PL_GPU_TRY(pl_launch_each(context, key_points, index.points, index.cameras, index.points,
                              work.tracks, work.keys, work.found));
    PL_GPU_TRY(pl_sort_pairs(context, work.scratch, index.points, length_key(index.cameras, -1),
                             work.keys, work.sequence, work.sorted_keys, index.callers_point));
    class_keys keys;
    for (int i = 0; i < PL_TRACK_CLASSES; i++)
        keys.end[i] = length_key(index.cameras, TRACK_CLASSES[i].shortest - 1);
    PL_GPU_TRY(pl_launch(context, find_classes, {1, PL_TRACK_CLASSES}, index.points,
                         work.sorted_keys, keys, work.found));
    return pl_launch_each(context, invert, index.points, index.points, index.callers_point,
                          work.rank);
}

static __global__ void key_views(pl_scene_pattern pattern, const int32_t *observations,
                                 const int32_t *rank, int32_t *keys)
{
    int64_t i = pl_thread_index();
    if (i < pattern.observations)
        keys[i] =
            is_in_range(pattern, observations[i]) ? rank[pattern.point_index[observations[i]]] : 0;
}

/* Leaves the point of each position in work.sorted_keys. */
static pl_status group_by_point(pl_context *context, const pl_scene_pattern *pattern,
                                const builder &work)
{
    const pl_scene_index &index = *work.index;
    int32_t count = index.observations;
    int32_t *in_camera_order = index.by_camera.observation; /* not yet in use */
    PL_GPU_TRY(pl_sort_pairs(context, work.scratch, count, index.cameras, pattern->camera_index,
                             work.sequence, work.sorted_keys, in_camera_order));
    PL_GPU_TRY(
        pl_launch_each(context, key_views, count, *pattern, in_camera_order, work.rank, work.keys));
    PL_GPU_TRY(pl_sort_pairs(context, work.scratch, count, index.points, work.keys, in_camera_order,
                             work.sorted_keys, index.by_point.observation));
    PL_GPU_TRY(
        pl_find_starts(context, count, index.points, work.sorted_keys, index.by_point.start));
    return pl_gather_indices(context, count, index.by_point.observation, pattern->camera_index,
                             index.by_point.other);
}

/* by_camera.observation arrives holding positions in by_point. */
static __global__ void resolve_positions(pl_scene_index index, const int32_t *point_of_position)
{
    int64_t i = pl_thread_index();
    if (i >= index.observations)
        return;
    int32_t position = index.by_camera.observation[i];
    index.by_camera.other[i] = point_of_position[position];
    index.by_camera.observation[i] = index.by_point.observation[position];
}

static pl_status group_by_camera(pl_context *context, const builder &work)
{
    const pl_scene_index &index = *work.index;
    int32_t count = index.observations;
    PL_GPU_TRY(pl_sort_pairs(context, work.scratch, count, index.cameras, index.by_point.other,
                             work.sequence, work.keys, index.by_camera.observation));
    PL_GPU_TRY(pl_find_starts(context, count, index.cameras, work.keys, index.by_camera.start));
    return pl_launch_each(context, resolve_positions, count, index, work.sorted_keys);
}

static __global__ void count_chunks(pl_scene_index index)
{
    int64_t camera = pl_thread_index();
    if (camera > index.cameras)
        return;
    const int32_t *start = index.by_camera.start;
    int32_t seen = camera < index.cameras ? start[camera + 1] - start[camera] : 0;
    index.first_chunk[camera] = (seen + index.chunk_size - 1) / index.chunk_size;
}

static __global__ void describe_chunks(pl_scene_index index)
{
    int64_t chunk = pl_thread_index();
    if (chunk >= index.chunk_count)
        return;
    int32_t camera = (int32_t)pl_lower_bound(index.first_chunk, index.cameras + 1, chunk + 1) - 1;
    if (camera == index.cameras) {
        index.chunks[chunk] = {-1, 0, 0};
        return;
    }
    const int32_t *start = index.by_camera.start;
    const int32_t *first = index.first_chunk + camera;
    int32_t rounds = (start[camera + 1] - start[camera] + PL_WARP - 1) / PL_WARP;
    int32_t even_size = ((rounds - 1) / (first[1] - first[0]) + 1) * PL_WARP;
    int32_t begin = start[camera] + (int32_t)(chunk - first[0]) * even_size;
    index.chunks[chunk] = {camera, begin, min(begin + even_size, start[camera + 1])};
}

static pl_status cut_chunks(pl_context *context, const builder &work)
{
    const pl_scene_index &index = *work.index;
    PL_GPU_TRY(pl_launch_each(context, count_chunks, index.cameras + 1, index));
    PL_GPU_TRY(pl_exclusive_sum(context, work.scratch, index.cameras + 1, index.first_chunk,
                                index.first_chunk));
    return pl_launch_each(context, describe_chunks, index.chunk_count, index);
}

static pl_status collect_findings(pl_context *context, const builder &work, pl_scene_index *index)
{
    findings found;
    PL_GPU_TRY(pl_read_back(context, &found, work.found, 1));
    if (found.has_bad_index)
        return pl_fail(
            context, PL_MISUSE,
            "an index is out of range (there are %d cameras and %d points, counted from 0)",
            index->cameras, index->points);
    double octaves = (double)found.span_logarithms / STEPS_IN_AN_OCTAVE;
    index->typical_span = exp2(octaves / std::max(index->points, 1));
    index->view_pairs = (double)found.view_pairs;
    const int32_t *ends = found.class_ends;
    int64_t threads = 0;
    for (int i = 0; i < PL_TRACK_CLASSES; i++) {
        int32_t first = i == 0 ? 0 : ends[i - 1];
        int lane_bits = TRACK_CLASSES[i].lane_bits;
        index->classes[i] = {threads, first, ends[i], lane_bits};
        threads += pl_ceil_div((int64_t)(ends[i] - first) << lane_bits, PL_WARP) * PL_WARP;
    }
    index->point_threads = threads;
    return PL_OK;
}

pl_status pl_scene_index_build(pl_context *context, const pl_scene_pattern *pattern, void *scratch,
                               pl_scene_index *index)
{
    pl_layout layout = {static_cast<char *>(scratch), 0};
    builder work = lay_out_builder(index, &layout);
    PL_GPU_TRY(pl_fill_sequence(context, most_items(index), work.sequence));
    PL_GPU_TRY(renumber_points(context, pattern, work));
    PL_GPU_TRY(group_by_point(context, pattern, work));
    PL_GPU_TRY(group_by_camera(context, work));
    PL_GPU_TRY(cut_chunks(context, work));
    return collect_findings(context, work, index);
}
