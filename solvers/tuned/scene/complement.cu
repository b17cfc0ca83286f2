/* Forms S block by block, without atomic sums.
 *
 * The block of cameras i and j is -sum Jci' (Jpi V^-1 Jpj') Jcj over the points that both see. */
#include "solvers/tuned/scene/complement.cuh"

constexpr int BLOCK_ENTRIES = PL_CAMERA_SIZE * PL_CAMERA_SIZE;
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
    pl_overlap_queue queue;
};

void pl_schur_complement_lay_out(pl_schur_complement *complement, const pl_scene_index &index,
                                 pl_layout *layout)
{
    pl_overlap &overlap = complement->overlap;
    pl_overlap_lay_out(&overlap, index, 1, layout);
    complement->size = (int64_t)index.cameras * PL_CAMERA_SIZE;
    complement->stride = pl_ceil_div(complement->size, 16) * 16; /* whole cache lines */
    complement->matrix = pl_take<double>(layout, complement->stride * complement->size);
    complement->slice_blocks = pl_take<double>(layout, (int64_t)pl_overlap_pairs(overlap) *
                                                           overlap.slices * BLOCK_ENTRIES);
}

/* The weight, over all repeats, with which a camera saw a point. */
static __device__ double view_weight(const pl_overlap &overlap, const pl_schur_system &system,
                                     int32_t camera, int32_t point)
{
    int2 views = pl_overlap_views(overlap, system.index, camera, point);
    double sum = 0;
    for (int32_t k = views.x; k < views.y; k++)
        sum += pl_weight_at(system.point_weights, k);
    return sum;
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

static __device__ bool is_coupled(const pl_schur_system &system, pl_index_pair pair)
{
    return pair.row != pair.column && !pl_is_fixed(system.fixed_cameras, pair.row) &&
           !pl_is_fixed(system.fixed_cameras, pair.column);
}

/* A warp owns one slice of one pair. A lane differentiates one point of each batch. */
static __global__ void __launch_bounds__(WARPS *PL_WARP)
    sum_slices(pl_schur_complement complement, pl_schur_system system)
{
    __shared__ warp_memory memories[WARPS];
    warp_memory &memory = memories[threadIdx.x / PL_WARP];
    const pl_overlap &overlap = complement.overlap;
    int32_t warp = (int32_t)pl_warp_index();
    pl_index_pair pair = pl_pair_at(warp / overlap.slices);
    if (pair.row >= overlap.groups || !is_coupled(system, pair))
        return;
    bool weighted = system.point_weights || *overlap.has_repeats;
    if (pl_lane() < PL_FRAME_SIZE) {
        memory.frames[0].values[pl_lane()] = system.frames[pair.row].values[pl_lane()];
        memory.frames[1].values[pl_lane()] = system.frames[pair.column].values[pl_lane()];
    }
    __syncwarp();

    double tile[TILE][TILE] = {};
    auto add_points = [&](const int32_t *points, int count) {
        if (pl_lane() < count) {
            int32_t point = points[pl_lane()];
            double weight = 1;
            if (weighted)
                weight = view_weight(overlap, system, pair.row, point) *
                         view_weight(overlap, system, pair.column, point);
            stage_point(system, point, weight, memory);
        }
        __syncwarp();
        add_batch(memory, count, tile);
    };
    pl_overlap_visit(overlap, pair, warp % overlap.slices, memory.queue, add_points);
    store_tiles(tile, complement.slice_blocks + pl_warp_index() * BLOCK_ENTRIES);
}

/* A thread owns an entry of a block. The elimination has already found the diagonal ones. */
static __global__ void write_matrix(pl_schur_complement complement, pl_schur_system system)
{
    int64_t block = pl_thread_index() / BLOCK_ENTRIES;
    int entry = (int)(pl_thread_index() % BLOCK_ENTRIES);
    int i = entry % PL_CAMERA_SIZE;
    int j = entry / PL_CAMERA_SIZE;
    pl_index_pair pair = pl_pair_at((int32_t)block);
    if (pair.row >= system.index.cameras)
        return;
    double sum = 0;
    if (pair.row == pair.column)
        sum = system.blocks[pair.row * PL_CAMERA_BLOCK + pl_packed(max(i, j), min(i, j))];
    int32_t slices = is_coupled(system, pair) ? complement.overlap.slices : 0;
#pragma unroll 8
    for (int32_t slice = 0; slice < slices; slice++)
        sum += complement.slice_blocks[(block * slices + slice) * BLOCK_ENTRIES + entry];
    int64_t column = pair.column * PL_CAMERA_SIZE + j;
    complement.matrix[column * complement.stride + pair.row * PL_CAMERA_SIZE + i] = sum;
}

pl_status pl_schur_complement_form(pl_context *context, const pl_schur_complement &complement,
                                   const pl_schur_system &system)
{
    int64_t pairs = pl_overlap_pairs(complement.overlap);
    pl_grid warps = pl_warps(pairs * complement.overlap.slices, WARPS * PL_WARP);
    PL_GPU_TRY(pl_launch(context, sum_slices, warps, complement, system));
    return pl_launch_each(context, write_matrix, pairs * BLOCK_ENTRIES, complement, system);
}
