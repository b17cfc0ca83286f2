/* Sizes and marks the rows of bits that say which points each group of cameras sees. */
#include "solvers/tuned/scene/overlap.cuh"

#include <algorithm>

constexpr int WANTED_WARPS = 8192; /* enough to even out pairs that share very many points */
constexpr int FEWEST_SLICE_WORDS = 8;

void pl_overlap_lay_out(pl_overlap *overlap, const pl_scene_index &index, int32_t group_size,
                        pl_layout *layout)
{
    overlap->group_size = group_size;
    overlap->groups = (int32_t)pl_ceil_div(index.cameras, group_size);
    int64_t words = pl_ceil_div(index.points, PL_WARP);
    int64_t wanted = pl_ceil_div(WANTED_WARPS, pl_overlap_pairs(*overlap));
    int64_t slices = std::clamp<int64_t>(words / FEWEST_SLICE_WORDS, 1, wanted);
    overlap->slices = (int32_t)slices;
    overlap->slice_words = (int32_t)pl_ceil_div(words, slices);
    overlap->sees = pl_take<uint32_t>(layout, overlap->groups * slices * overlap->slice_words);
    overlap->has_repeats = pl_take<int>(layout, 1);
}

/* A warp owns a chunk. */
static __global__ void mark_views(pl_overlap overlap, pl_scene_index index)
{
    pl_chunk chunk = pl_chunk_at(index, pl_warp_index());
    bool repeats = false;
    for (int32_t k = chunk.begin + pl_lane(); k < chunk.end; k += PL_WARP) {
        int32_t point = index.by_camera.other[k];
        int32_t word = point / PL_WARP;
        uint32_t bit = 1u << point % PL_WARP;
        uint32_t *slice =
            pl_overlap_slice(overlap, chunk.camera / overlap.group_size, word % overlap.slices);
        repeats |= (atomicOr(slice + word / overlap.slices, bit) & bit) != 0;
    }
    if (repeats)
        *overlap.has_repeats = 1;
}

pl_status pl_overlap_mark(pl_context *context, const pl_overlap &overlap,
                          const pl_scene_index &index)
{
    size_t words = pl_overlap_slice(overlap, overlap.groups, 0) - overlap.sees;
    cudaStream_t stream = pl_stream(context);
    PL_CUDA_TRY(context, cudaMemsetAsync(overlap.sees, 0, words * sizeof(uint32_t), stream));
    PL_CUDA_TRY(context, cudaMemsetAsync(overlap.has_repeats, 0, sizeof(int), stream));
    return pl_launch(context, mark_views, pl_warps(index.chunk_count, PL_BLOCK), overlap, index);
}
