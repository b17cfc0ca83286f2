/* Forms Z'SZ, block by block, over the points that each pair of groups shares.
 *
 * A group's modes change its pixels as a motion of the point and a zoom would: Jc Z = [Jp, pixel]
 * G, where the 4 x 8 matrix G depends only on the point. So all of a group's views of a point come
 * to one 4 x 4 matrix H = sum [Jp, pixel]' [Jp, pixel]. */
#include "solvers/tuned/scene/coarse.cuh"

constexpr int BLOCK_ENTRIES = PL_MODES * PL_MODES;
constexpr int SIDE = 4;  /* of H */
constexpr int WARPS = 2; /* in a block of sum_slices */
constexpr int TEAMS = 8; /* of a thread for each entry, in a block of write_matrix */

/* Keeps the motions of the whole scene, which cost only their damping, clear of rounding. */
constexpr double STIFFENING = 1e-10;

static __device__ void sum_views(const pl_coarse &coarse, const pl_schur_system &system,
                                 int32_t group, int32_t point, const double position[3],
                                 double h[SIDE][SIDE])
{
    int2 views = pl_overlap_views(coarse.overlap, system.index, group, point);
    for (int32_t k = views.x; k < views.y; k++) {
        int32_t camera = system.index.by_point.other[k];
        pl_frame frame = system.frames[camera];
        double weight =
            pl_is_fixed(system.fixed_cameras, camera) ? 0 : pl_weight_at(system.point_weights, k);
        double by_camera[18], by_point[6];
        pl_camera_jacobian(frame.values, position, by_camera, by_point);
#pragma unroll
        for (int axis = 0; axis < PL_PIXEL_SIZE; axis++) {
            const double *moved = by_point + 3 * axis;
            double zoomed = frame.values[PL_FRAME_LENS] * by_camera[PL_CAMERA_SIZE * axis + 6];
            double row[SIDE] = {moved[0], moved[1], moved[2], zoomed};
#pragma unroll
            for (int i = 0; i < SIDE; i++)
#pragma unroll
                for (int j = 0; j <= i; j++)
                    h[j][i] = h[i][j] += weight * row[i] * row[j];
        }
    }
}

/* out = G' v, for a point at `offset` from the group's origin. */
static __device__ void to_modes(const double offset[3], const double v[SIDE], double out[PL_MODES])
{
    pl_cross(offset, v, out + PL_MODE_TURN);
#pragma unroll
    for (int i = 0; i < 3; i++)
        out[PL_MODE_SHIFT + i] = v[i];
    out[PL_MODE_GROW] = pl_dot3(offset, v);
    out[PL_MODE_ZOOM] = v[3];
}

/* link = (H if the groups are one) - Hrow V^-1 Hcolumn, where V^-1 acts on the motion alone. */
static __device__ void link_groups(const pl_coarse &coarse, const pl_schur_system &system,
                                   pl_index_pair pair, int32_t point, const double position[3],
                                   double link[SIDE][SIDE])
{
    double left[SIDE][SIDE] = {}, right[SIDE][SIDE] = {};
    bool same = pair.row == pair.column;
    sum_views(coarse, system, pair.row, point, position, left);
    if (!same)
        sum_views(coarse, system, pair.column, point, position, right);
    pl_point_factor factor = system.factors[point];
#pragma unroll
    for (int i = 0; i < SIDE; i++) {
#pragma unroll
        for (int j = 0; j < SIDE; j++) {
            link[i][j] = same ? left[i][j] : 0;
            right[i][j] += link[i][j];
        }
        pl_block_lower_times(PL_POINT_SIZE, factor.packed, left[i]);
        pl_block_lower_times(PL_POINT_SIZE, factor.packed, right[i]);
    }
#pragma unroll
    for (int i = 0; i < SIDE; i++)
#pragma unroll
        for (int j = 0; j < SIDE; j++)
            link[i][j] -= pl_dot3(left[i], right[j]);
}

/* Adds Grow' link Gcolumn to the block, which is column-major. */
static __device__ void add_point(const pl_coarse &coarse, const pl_schur_system &system,
                                 pl_index_pair pair, int32_t point, double block[BLOCK_ENTRIES])
{
    pl_point_state state = system.points[point];
    double link[SIDE][SIDE], half[SIDE][PL_MODES], row_offset[3], column_offset[3];
    link_groups(coarse, system, pair, point, state.position, link);
#pragma unroll
    for (int i = 0; i < 3; i++) {
        row_offset[i] = state.position[i] - coarse.origins[3 * pair.row + i];
        column_offset[i] = state.position[i] - coarse.origins[3 * pair.column + i];
    }
#pragma unroll
    for (int i = 0; i < SIDE; i++)
        to_modes(column_offset, link[i], half[i]);
#pragma unroll
    for (int j = 0; j < PL_MODES; j++) {
        double column[SIDE] = {half[0][j], half[1][j], half[2][j], half[3][j]};
        double whole[PL_MODES];
        to_modes(row_offset, column, whole);
#pragma unroll
        for (int i = 0; i < PL_MODES; i++)
            block[j * PL_MODES + i] += whole[i];
    }
}

/* A warp owns one slice of one pair, and a lane one point of each batch. */
static __global__ void __launch_bounds__(WARPS *PL_WARP)
    sum_slices(pl_coarse coarse, pl_schur_system system)
{
    __shared__ pl_overlap_queue queues[WARPS];
    const pl_overlap &overlap = coarse.overlap;
    int32_t warp = (int32_t)pl_warp_index();
    if (warp >= pl_overlap_pairs(overlap) * overlap.slices)
        return;
    pl_index_pair pair = pl_pair_at(warp / overlap.slices);
    double block[BLOCK_ENTRIES] = {};
    bool any = false;
    pl_overlap_visit(overlap, pair, warp % overlap.slices, queues[threadIdx.x / PL_WARP],
                     [&](const int32_t *points, int count) {
                         any = true;
                         if (pl_lane() < count)
                             add_point(coarse, system, pair, points[pl_lane()], block);
                     });
    double *out = coarse.slice_blocks + warp * BLOCK_ENTRIES;
    if (any)
        pl_store_warp_sums(block, out);
    else
        out[pl_lane()] = out[PL_WARP + pl_lane()] = 0;
}

/* A group whose cameras are all fixed, or share a centre, has modes that move nothing. */
static __device__ double stiffened(const double block[BLOCK_ENTRIES], int mode)
{
    double own = block[mode * (PL_MODES + 1)];
    double measure = own;
    for (int turn = PL_MODE_TURN; mode == PL_MODE_GROW && turn < PL_MODE_TURN + 3; turn++)
        measure += block[turn * (PL_MODES + 1)];
    return measure == 0 ? 1 : own + STIFFENING * measure;
}

/* A block owns a pair: it adds up the slices and, on the diagonal, the damping. */
static __global__ void write_matrix(pl_coarse coarse, pl_schur_system system)
{
    __shared__ double sums[TEAMS][BLOCK_ENTRIES];
    pl_index_pair pair = pl_pair_at(blockIdx.x);
    int team = threadIdx.x / BLOCK_ENTRIES;
    int entry = threadIdx.x % BLOCK_ENTRIES;
    int i = entry % PL_MODES;
    int j = entry / PL_MODES;
    int32_t slices = coarse.overlap.slices;
    double sum = 0;
    for (int32_t slice = team; slice < slices; slice += TEAMS)
        sum += coarse.slice_blocks[(blockIdx.x * slices + slice) * BLOCK_ENTRIES + entry];
    int2 rows = pl_group_rows(coarse, system.index.cameras, pair.row);
#pragma unroll 4
    for (int64_t row = rows.x + team; pair.row == pair.column && row < rows.y; row += TEAMS)
        sum += system.damping[row] * coarse.basis[row * PL_MODES + i] *
               coarse.basis[row * PL_MODES + j];
    sums[team][entry] = sum;
    __syncthreads();
    for (int other = 1; team == 0 && other < TEAMS; other++)
        sums[0][entry] += sums[other][entry];
    __syncthreads();
    if (team != 0)
        return;
    int row = pair.row * PL_MODES + i;
    int column = pair.column * PL_MODES + j;
    coarse.matrix[column * coarse.size + row] =
        row == column ? stiffened(sums[0], i) : sums[0][entry];
    coarse.inverse[column * coarse.size + row] = row == column;
    if (pair.row != pair.column)
        coarse.inverse[row * coarse.size + column] = 0;
}

pl_status pl_coarse_form(pl_context *context, const pl_coarse &coarse,
                         const pl_schur_system &system)
{
    int32_t pairs = pl_overlap_pairs(coarse.overlap);
    pl_grid warps = pl_warps(pairs * coarse.overlap.slices, WARPS * PL_WARP);
    PL_GPU_TRY(pl_launch(context, sum_slices, warps, coarse, system));
    return pl_launch(context, write_matrix, {pairs, TEAMS * BLOCK_ENTRIES}, coarse, system);
}
