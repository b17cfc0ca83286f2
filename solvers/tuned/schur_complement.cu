/* Forms S block by block, without atomic sums and without a list of pairs of observations.
 *
 * The block of cameras i and j is -sum Jci' (Jpi V^-1 Jpj') Jcj over the points that both see. A
 * warp finds those by intersecting two rows of bits, and recomputes the derivatives. */
#include "solvers/tuned/schur_complement.cuh"

#include <algorithm>

constexpr int BLOCK_ENTRIES = PL_CAMERA_SIZE * PL_CAMERA_SIZE;
constexpr int WORD_BITS = 32;
constexpr int WANTED_WARPS = 8192; /* enough to even out pairs that share very many points */
constexpr int FEWEST_SLICE_WORDS = 8;
constexpr int WARPS = 2; /* in a block */

/* Nine lanes cover a block with 3 x 3 tiles; three such teams each take a third of a batch. */
constexpr int TILE = 3;
constexpr int TEAM = BLOCK_ENTRIES / (TILE * TILE);
constexpr int TEAMS = PL_WARP / TEAM;
constexpr int BATCH_SLOTS = PL_WARP + 1; /* padded, so that the tiles use different banks */

struct warp_memory {
    double2 left[PL_CAMERA_SIZE][BATCH_SLOTS];  /* the columns of Jci */
    double2 right[PL_CAMERA_SIZE][BATCH_SLOTS]; /* those of -(Jpi V^-1 Jpj') Jcj */
    pl_frame frames[2];
    int32_t queue[PL_WARP * WORD_BITS + PL_WARP]; /* shared points that await a full batch */
};

struct camera_pair {
    int32_t row, column; /* row > column */
};

static __host__ __device__ int64_t pair_count(int64_t cameras)
{
    return cameras * (cameras - 1) / 2;
}

static __device__ camera_pair pair_at(int64_t pair)
{
    int32_t row = (int32_t)((1 + sqrt(1.0 + 8.0 * pair)) / 2);
    return {row, (int32_t)(pair - pair_count(row))};
}

void pl_schur_complement_lay_out(pl_schur_complement *complement, const pl_scene_index &index,
                                 pl_layout *layout)
{
    int64_t pairs = pair_count(index.cameras);
    int64_t words = pl_ceil_div(index.points, WORD_BITS);
    int64_t wanted = pl_ceil_div(WANTED_WARPS, std::max<int64_t>(pairs, 1));
    int64_t slices = std::clamp<int64_t>(words / FEWEST_SLICE_WORDS, 1, wanted);
    complement->slices = (int32_t)slices;
    complement->slice_words = (int32_t)pl_ceil_div(words, slices);
    complement->size = (int64_t)index.cameras * PL_CAMERA_SIZE;
    complement->stride = pl_ceil_div(complement->size, 16) * 16; /* whole cache lines */
    complement->matrix = pl_take<double>(layout, complement->stride * complement->size);
    complement->sees = pl_take<uint32_t>(layout, index.cameras * slices * complement->slice_words);
    complement->has_repeats = pl_take<int>(layout, 1);
    complement->slice_blocks = pl_take<double>(layout, pairs * slices * BLOCK_ENTRIES);
}

static __host__ __device__ uint32_t *slice_of(const pl_schur_complement &complement, int64_t camera,
                                              int32_t slice)
{
    return complement.sees + (camera * complement.slices + slice) * complement.slice_words;
}

/* A warp owns a chunk. */
static __global__ void mark_views(pl_schur_complement complement, pl_scene_index index)
{
    pl_chunk chunk = pl_own_chunk(index);
    for (int32_t k = chunk.begin + pl_lane(); k < chunk.end; k += PL_WARP) {
        int32_t point = index.by_camera.other[k];
        int32_t word = point / WORD_BITS;
        uint32_t bit = 1u << point % WORD_BITS;
        uint32_t *slice = slice_of(complement, chunk.camera, word % complement.slices);
        if (atomicOr(slice + word / complement.slices, bit) & bit)
            *complement.has_repeats = 1;
    }
}

pl_status pl_schur_complement_index(pl_context *context, const pl_schur_complement &complement,
                                    const pl_scene_index &index)
{
    size_t words = slice_of(complement, index.cameras, 0) - complement.sees;
    cudaStream_t stream = pl_stream(context);
    PL_CUDA_TRY(context, cudaMemsetAsync(complement.sees, 0, words * sizeof(uint32_t), stream));
    PL_CUDA_TRY(context, cudaMemsetAsync(complement.has_repeats, 0, sizeof(int), stream));
    return pl_launch(context, mark_views, pl_warps(index.chunk_count, PL_BLOCK), complement, index);
}

/* The product of the weights, over all repeats, with which the two cameras saw the point. */
static __device__ double pair_weight(const pl_schur_system &system, camera_pair pair, int32_t point)
{
    const pl_grouping &tracks = system.index.by_point;
    double row = 0;
    double column = 0;
    for (int32_t k = tracks.start[point]; k < tracks.start[point + 1]; k++) {
        if (tracks.other[k] == pair.row)
            row += pl_weight_at(system.point_weights, k);
        if (tracks.other[k] == pair.column)
            column += pl_weight_at(system.point_weights, k);
    }
    return row * column;
}

/* by_point comes back as Jp W'. */
static __device__ __forceinline__ void differentiate(const pl_frame &frame, const double *position,
                                                     const pl_point_factor &factor,
                                                     double by_camera[18], double by_point[6])
{
    pl_camera_jacobian(frame.values, position, by_camera, by_point);
    pl_block_lower_times(PL_POINT_SIZE, factor.packed, by_point);
    pl_block_lower_times(PL_POINT_SIZE, factor.packed, by_point + 3);
}

static __device__ void stage_point(const pl_schur_system &system, int32_t point, double weight,
                                   warp_memory &memory)
{
    pl_point_state state = system.points[point];
    pl_point_factor factor = system.factors[point];
    double by_camera[18], first[6], second[6];
    const double *top = by_camera, *bottom = by_camera + PL_CAMERA_SIZE;
    differentiate(memory.frames[0], state.position, factor, by_camera, first);
#pragma unroll
    for (int i = 0; i < PL_CAMERA_SIZE; i++)
        memory.left[i][pl_lane()] = {top[i], bottom[i]};
    differentiate(memory.frames[1], state.position, factor, by_camera, second);
    double link[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        link[i] = -weight * pl_dot3(first + 3 * (i / 2), second + 3 * (i % 2));
#pragma unroll
    for (int i = 0; i < PL_CAMERA_SIZE; i++)
        memory.right[i][pl_lane()] = {link[0] * top[i] + link[1] * bottom[i],
                                      link[2] * top[i] + link[3] * bottom[i]};
}

static __device__ int tile_row()
{
    return pl_lane() % TILE * TILE;
}

static __device__ int tile_column()
{
    return pl_lane() % TEAM / TILE * TILE;
}

/* Adds the first `count` slots into each lane's tile. */
static __device__ void add_batch(const warp_memory &memory, int count, double tile[TILE][TILE])
{
    if (pl_lane() >= TEAMS * TEAM)
        return;
    for (int slot = pl_lane() / TEAM; slot < count; slot += TEAMS)
#pragma unroll
        for (int i = 0; i < TILE; i++)
#pragma unroll
            for (int j = 0; j < TILE; j++) {
                double2 left = memory.left[tile_row() + i][slot];
                double2 right = memory.right[tile_column() + j][slot];
                tile[i][j] = fma(left.x, right.x, fma(left.y, right.y, tile[i][j]));
            }
}

/* Appends the points of each lane's word to the queue, and returns its new length. */
static __device__ int enqueue(uint32_t word, int32_t first_point, int32_t *queue, int length)
{
    int end = __popc(word);
#pragma unroll
    for (int distance = 1; distance < PL_WARP; distance *= 2) {
        int before = __shfl_up_sync(PL_ALL_LANES, end, distance);
        end += pl_lane() >= distance ? before : 0;
    }
    for (int place = length + end - __popc(word); word != 0; word &= word - 1)
        queue[place++] = first_point + __ffs(word) - 1;
    __syncwarp();
    return length + __shfl_sync(PL_ALL_LANES, end, PL_WARP - 1);
}

static __device__ void store_tiles(const double tile[TILE][TILE], double *block)
{
#pragma unroll
    for (int i = 0; i < TILE; i++)
#pragma unroll
        for (int j = 0; j < TILE; j++) {
            double sum = tile[i][j];
#pragma unroll
            for (int team = 1; team < TEAMS; team++)
                sum += __shfl_down_sync(PL_ALL_LANES, tile[i][j], team * TEAM);
            if (pl_lane() < TEAM)
                block[(tile_column() + j) * PL_CAMERA_SIZE + tile_row() + i] = sum;
        }
}

/* A warp owns one slice of one pair. A lane differentiates one point of each batch. */
static __global__ void __launch_bounds__(WARPS *PL_WARP)
    sum_slices(pl_schur_complement complement, pl_schur_system system)
{
    __shared__ warp_memory memories[WARPS];
    warp_memory &memory = memories[threadIdx.x / PL_WARP];
    if (pl_warp_index() >= pair_count(system.index.cameras) * complement.slices)
        return;
    camera_pair pair = pair_at((int32_t)pl_warp_index() / complement.slices);
    int32_t slice = (int32_t)pl_warp_index() % complement.slices;
    const uint32_t *row_sees = slice_of(complement, pair.row, slice);
    const uint32_t *column_sees = slice_of(complement, pair.column, slice);
    bool coupled = !pl_is_fixed(system.fixed_cameras, pair.row) &&
                   !pl_is_fixed(system.fixed_cameras, pair.column);
    auto both_see = [&](int32_t word) {
        return coupled && word < complement.slice_words ? row_sees[word] & column_sees[word] : 0;
    };
    uint32_t next = both_see(pl_lane());
    bool weighted = system.point_weights || *complement.has_repeats;
    if (pl_lane() < PL_FRAME_SIZE) {
        memory.frames[0].values[pl_lane()] = system.frames[pair.row].values[pl_lane()];
        memory.frames[1].values[pl_lane()] = system.frames[pair.column].values[pl_lane()];
    }

    double tile[TILE][TILE] = {};
    int waiting = 0;
    for (int32_t first = 0; first < complement.slice_words; first += PL_WARP) {
        uint32_t shared = next;
        int32_t word = first + pl_lane();
        next = both_see(word + PL_WARP);
        waiting =
            enqueue(shared, (word * complement.slices + slice) * WORD_BITS, memory.queue, waiting);
        int least = first + PL_WARP < complement.slice_words ? PL_WARP : 1;
        while (waiting >= least) {
            int count = min(waiting, PL_WARP);
            waiting -= count;
            if (pl_lane() < count) {
                int32_t point = memory.queue[waiting + pl_lane()];
                stage_point(system, point, weighted ? pair_weight(system, pair, point) : 1, memory);
            }
            __syncwarp();
            add_batch(memory, count, tile);
            __syncwarp();
        }
    }
    store_tiles(tile, complement.slice_blocks + pl_warp_index() * BLOCK_ENTRIES);
}

/* A thread owns an entry of a block: the pairs' blocks come first, then the diagonal ones. */
static __global__ void write_matrix(pl_schur_complement complement, pl_schur_system system)
{
    int64_t block = pl_thread_index() / BLOCK_ENTRIES;
    int entry = (int)(pl_thread_index() % BLOCK_ENTRIES);
    int i = entry % PL_CAMERA_SIZE;
    int j = entry / PL_CAMERA_SIZE;
    int32_t camera = (int32_t)(block - pair_count(system.index.cameras));
    if (camera >= system.index.cameras)
        return;
    camera_pair place = {camera, camera};
    double sum = 0;
    if (camera >= 0) {
        sum = system.blocks[camera * PL_CAMERA_BLOCK + pl_packed(max(i, j), min(i, j))];
    } else {
        place = pair_at(block);
        const double *parts = complement.slice_blocks + block * complement.slices * BLOCK_ENTRIES;
#pragma unroll 8
        for (int32_t slice = 0; slice < complement.slices; slice++)
            sum += parts[slice * BLOCK_ENTRIES + entry];
    }
    int64_t column = place.column * PL_CAMERA_SIZE + j;
    complement.matrix[column * complement.stride + place.row * PL_CAMERA_SIZE + i] = sum;
}

pl_status pl_schur_complement_form(pl_context *context, const pl_schur_complement &complement,
                                   const pl_schur_system &system)
{
    int64_t pairs = pair_count(system.index.cameras);
    PL_GPU_TRY(pl_launch(context, sum_slices, pl_warps(pairs * complement.slices, WARPS * PL_WARP),
                         complement, system));
    return pl_launch_each(context, write_matrix, (pairs + system.index.cameras) * BLOCK_ENTRIES,
                          complement, system);
}
