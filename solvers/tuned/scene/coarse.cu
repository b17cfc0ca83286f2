/* The basis of the coarse correction, and its use. The coarse matrix is inverted outright: a
 * product with the inverse takes a few microseconds, and two triangular solves take dozens. */
#include "solvers/tuned/scene/coarse.cuh"

#include <algorithm>

constexpr int GROUP_COUNTS[] = {12, 24, 48, 96};
constexpr int SMALLEST_GROUP = 8;

/* A correction's time is all latency, so few groups need large blocks. */
constexpr int GROUP_BLOCK = 1024;
constexpr int TERMS_IN_FLIGHT = 6;

static int group_size_for(const pl_scene_index &index, int groups)
{
    return std::max(SMALLEST_GROUP, (int)pl_ceil_div(index.cameras, groups));
}

static void lay_out(pl_coarse *coarse, const pl_scene_index &index, int group_size,
                    pl_layout *layout)
{
    pl_overlap &overlap = coarse->overlap;
    pl_overlap_lay_out(&overlap, index, group_size, layout);
    int size = coarse->size = overlap.groups * PL_MODES;
    coarse->origins = pl_take<double>(layout, overlap.groups * 3);
    coarse->basis = pl_take<double>(layout, (int64_t)index.cameras * PL_CAMERA_SIZE * PL_MODES);
    coarse->slice_blocks =
        pl_take<double>(layout, pl_overlap_pairs(overlap) * overlap.slices * PL_MODES * PL_MODES);
    coarse->matrix = pl_take<double>(layout, size * size);
    coarse->inverse = pl_take<double>(layout, size * size);
    coarse->restricted = pl_take<double>(layout, size);
    coarse->alignment = {pl_take<double>(layout, overlap.groups), overlap.groups};
    pl_factor_lay_out(&coarse->factor, size, size, layout);
}

void pl_coarse_reserve(pl_coarse *coarse, const pl_scene_index &index, pl_layout *layout)
{
    size_t bytes = 0;
    for (int groups : GROUP_COUNTS) {
        pl_layout measured = {};
        lay_out(coarse, index, group_size_for(index, groups), &measured);
        bytes = std::max(bytes, measured.bytes);
    }
    coarse->memory = pl_take<char>(layout, (int64_t)bytes);
}

/* Groups narrower than a track save few iterations, and the matrix costs the square of the number
 * of groups that see a point. */
void pl_coarse_choose_groups(pl_coarse *coarse, const pl_scene_index &index)
{
    int groups = GROUP_COUNTS[0];
    for (int more : GROUP_COUNTS)
        if (group_size_for(index, more) >= index.typical_span)
            groups = more;
    pl_layout layout = {coarse->memory, 0};
    lay_out(coarse, index, group_size_for(index, groups), &layout);
}

static __device__ void find_centre(const pl_frame &frame, double centre[3])
{
    pl_rotate_back(frame.values + PL_FRAME_ROTATION, frame.values + PL_FRAME_TRANSLATION, centre);
#pragma unroll
    for (int i = 0; i < 3; i++)
        centre[i] = -centre[i];
}

/* Solves T' d = turn, by Cramer's rule. */
static __device__ void to_angle_axis(const double tangent[9], const double turn[3], double d[3])
{
#pragma unroll
    for (int i = 0; i < 3; i++) {
        double normal[3];
        pl_cross(tangent + 3 * ((i + 1) % 3), tangent + 3 * ((i + 2) % 3), normal);
        d[i] = pl_dot3(normal, turn) / pl_dot3(normal, tangent + 3 * i);
    }
}

/* A thread owns one mode of one camera: the change of parameters by which the camera sees the
 * points move by turn x (X - origin) + shift + grow (X - origin). */
static __global__ void make_basis(pl_coarse coarse, pl_schur_system system)
{
    int64_t camera = pl_thread_index() / PL_MODES;
    int mode = threadIdx.x % PL_MODES;
    if (camera >= system.index.cameras)
        return;
    int64_t group = camera / coarse.overlap.group_size;
    int64_t leader = group * coarse.overlap.group_size;
    pl_frame frame = system.frames[camera];
    double origin[3], centre[3], turn[3], shift[3], change[PL_CAMERA_SIZE] = {};
    find_centre(system.frames[leader], origin);
    find_centre(frame, centre);
#pragma unroll
    for (int i = 0; i < 3; i++)
        turn[i] = mode == PL_MODE_TURN + i;
    pl_cross(origin, turn, shift);
#pragma unroll
    for (int i = 0; i < 3; i++) {
        shift[i] += mode == PL_MODE_GROW ? centre[i] - origin[i] : mode == PL_MODE_SHIFT + i;
        if (camera == leader && mode == 0)
            coarse.origins[3 * group + i] = origin[i];
    }
    to_angle_axis(frame.values + PL_FRAME_TANGENT, turn, change);
    pl_rotate(frame.values + PL_FRAME_ROTATION, shift, change + 3);
    change[6] = mode == PL_MODE_ZOOM ? frame.values[PL_FRAME_LENS] : 0;
    const int32_t *views = system.index.by_camera.start + camera;
    bool stays = pl_is_fixed(system.fixed_cameras, camera) || views[0] == views[1];
#pragma unroll
    for (int i = 0; i < PL_CAMERA_SIZE; i++)
        coarse.basis[(camera * PL_CAMERA_SIZE + i) * PL_MODES + mode] = stays ? 0 : change[i];
}

pl_status pl_coarse_prepare(pl_context *context, const pl_coarse &coarse,
                            const pl_schur_system &system)
{
    int size = coarse.size;
    PL_GPU_TRY(pl_launch_each(context, make_basis, (int64_t)system.index.cameras * PL_MODES, coarse,
                              system));
    PL_GPU_TRY(pl_coarse_form(context, coarse, system));
    PL_GPU_TRY(pl_factor_compute(context, &coarse.factor, PL_F64, coarse.matrix, size, nullptr));
    return pl_factor_solve(context, &coarse.factor, PL_F64, size, coarse.inverse, size,
                           coarse.inverse, size, nullptr);
}

/* Thread m below PL_MODES gets the sum of the terms whose number is m, modulo PL_MODES. */
template <typename Term>
static __device__ double sum_by_mode(int count, Term term)
{
    __shared__ double partial[GROUP_BLOCK / PL_WARP][PL_MODES];
    auto fold = [](double own) {
        for (int distance = PL_MODES; distance < PL_WARP; distance *= 2)
            own += __shfl_xor_sync(PL_ALL_LANES, own, distance);
        return own;
    };
    double value = 0;
    for (int first = threadIdx.x; first < count; first += TERMS_IN_FLIGHT * GROUP_BLOCK)
#pragma unroll
        for (int k = 0; k < TERMS_IN_FLIGHT; k++) {
            int i = first + k * GROUP_BLOCK;
            double next = term(min(i, count - 1));
            value += i < count ? next : 0;
        }
    value = fold(value);
    if (pl_lane() < PL_MODES)
        partial[threadIdx.x / PL_WARP][pl_lane()] = value;
    __syncthreads();
    if (threadIdx.x >= PL_WARP)
        return 0;
    double sum = 0;
#pragma unroll
    for (int warp = 0; warp < GROUP_BLOCK / PL_WARP; warp += PL_WARP / PL_MODES)
        sum += partial[warp + threadIdx.x / PL_MODES][threadIdx.x % PL_MODES];
    return fold(sum);
}

/* In both kernels a block owns a group. */
static __global__ void __launch_bounds__(GROUP_BLOCK)
    restrict_residual(pl_coarse coarse, int32_t cameras, const double *residual)
{
    int2 rows = pl_group_rows(coarse, cameras, blockIdx.x);
    const double *basis = coarse.basis + (int64_t)rows.x * PL_MODES;
    double sum = sum_by_mode((rows.y - rows.x) * PL_MODES,
                             [&](int i) { return basis[i] * residual[rows.x + i / PL_MODES]; });
    if (threadIdx.x < PL_MODES)
        coarse.restricted[blockIdx.x * PL_MODES + threadIdx.x] = sum;
}

static __global__ void __launch_bounds__(GROUP_BLOCK)
    add_correction(pl_coarse coarse, int32_t cameras, const double *residual, double *out)
{
    __shared__ double amounts[PL_MODES];
    bool sound = *coarse.factor.failure == PL_FACTOR_SOUND;
    int mode = threadIdx.x % PL_MODES;
    const double *column = coarse.inverse + (blockIdx.x * PL_MODES + mode) * coarse.size;
    double sum = sum_by_mode(coarse.size * PL_MODES, [&](int i) {
        return column[i / PL_MODES] * coarse.restricted[i / PL_MODES];
    });
    if (threadIdx.x < PL_MODES)
        amounts[mode] = sum;
    __syncthreads();
    int2 rows = pl_group_rows(coarse, cameras, blockIdx.x);
    double alignment = 0;
    for (int64_t row = rows.x + threadIdx.x; row < rows.y; row += GROUP_BLOCK) {
        const double2 *modes = reinterpret_cast<const double2 *>(coarse.basis + row * PL_MODES);
        double value = out[row];
        double change = 0;
#pragma unroll
        for (int i = 0; i < PL_MODES / 2; i++)
            change += modes[i].x * amounts[2 * i] + modes[i].y * amounts[2 * i + 1];
        value += sound ? change : 0;
        alignment += residual[row] * value;
        out[row] = value;
    }
    pl_store_block_sum(alignment, coarse.alignment.values);
}

pl_status pl_coarse_correct(pl_context *context, const pl_coarse &coarse,
                            const pl_scene_index &index, const double *residual, double *out)
{
    pl_grid grid = {coarse.overlap.groups, GROUP_BLOCK};
    PL_GPU_TRY(pl_launch(context, restrict_residual, grid, coarse, index.cameras, residual));
    return pl_launch(context, add_correction, grid, coarse, index.cameras, residual, out);
}
