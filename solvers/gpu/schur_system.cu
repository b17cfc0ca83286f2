/* Eliminates a scene's points in two passes without atomic sums: by point, then by camera. */
#include "solvers/gpu/schur_system.cuh"

/* For kernels with many registers and, on small scenes, few warps. */
constexpr int SMALL_BLOCK = 64;
constexpr int CAMERA_SUMS = sizeof(pl_camera_sums) / sizeof(double);

void pl_schur_system_lay_out(pl_schur_system *system, pl_layout *layout)
{
    int64_t cameras = system->index.cameras;
    int64_t points = system->index.points;
    system->frames = pl_take<pl_frame>(layout, cameras);
    system->points = pl_take<pl_point_state>(layout, points);
    system->factors = pl_take<pl_point_factor>(layout, points);
    system->terms = pl_take<pl_point_terms>(layout, points);
    system->chunk_sums = pl_take<pl_camera_sums>(layout, system->index.chunk_count);
    system->blocks = pl_take<double>(layout, cameras * PL_CAMERA_BLOCK);
    system->inverse_blocks = pl_take<double>(layout, cameras * PL_CAMERA_SIZE * PL_CAMERA_SIZE);
    system->damping = pl_take<double>(layout, cameras * PL_CAMERA_SIZE);
    system->rhs = pl_take<double>(layout, cameras * PL_CAMERA_SIZE);
    system->outcome = pl_take<pl_elimination_outcome>(layout, 1);
}

/* Thread i loads camera i and point i. */
static __global__ void load_scene(pl_schur_system system, pl_scene_values values)
{
    int64_t i = pl_thread_index();
    if (i < system.index.cameras) {
        double camera[PL_CAMERA_SIZE];
#pragma unroll
        for (int j = 0; j < PL_CAMERA_SIZE; j++)
            camera[j] = pl_load_real(system.precision, values.cameras, i * PL_CAMERA_SIZE + j);
        pl_frame frame = {};
        pl_camera_frame(camera, frame.values);
        system.frames[i] = frame;
    }
    if (i < system.index.points) {
        int64_t first = (int64_t)system.index.callers_point[i] * PL_POINT_SIZE;
        pl_point_state point = {};
#pragma unroll
        for (int j = 0; j < PL_POINT_SIZE; j++)
            point.position[j] = pl_load_real(system.precision, values.points, first + j);
        system.points[i] = point;
    }
}

pl_status pl_schur_system_load(pl_context *context, pl_schur_system *system,
                               const pl_scene_values *values)
{
    system->pixels = values->pixels;
    return pl_launch_each(context, load_scene, max(system->index.cameras, system->index.points),
                          *system, *values);
}

/* The larger status wins, so that the order of threads does not matter. */
static __device__ void note_fault(const pl_schur_system &system, pl_status status)
{
    static_assert(PL_NOT_FINITE > PL_NOT_POSITIVE_DEFINITE, "bad input explains a bad pivot");
    if (status != PL_OK)
        atomicMax(&system.outcome->fault, (int)status);
}

static __device__ void note_factor(const pl_schur_system &system, pl_status status,
                                   uint32_t *inverted_block, int64_t block)
{
    note_fault(system, status);
    if (status == PL_NOT_POSITIVE_DEFINITE)
        atomicMax(inverted_block, ~(uint32_t)block);
}

template <int count>
static __device__ pl_status check_finite(const double (&values)[count])
{
    bool finite = true;
#pragma unroll
    for (int i = 0; i < count; i++)
        finite &= isfinite(values[i]);
    return finite ? PL_OK : PL_NOT_FINITE;
}

static __device__ double weigh(pl_loss loss, const double residual[2])
{
    return pl_loss_weight(loss, residual[0] * residual[0] + residual[1] * residual[1]);
}

/* Adds one row of Jp, and its residual, to V and the gradient. */
static __device__ void add_point_row(const double row[3], double residual, double weight,
                                     double block[6], double gradient[3])
{
#pragma unroll
    for (int i = 0; i < PL_POINT_SIZE; i++) {
        gradient[i] += weight * row[i] * residual;
#pragma unroll
        for (int j = 0; j <= i; j++)
            block[pl_packed(i, j)] += weight * row[i] * row[j];
    }
}

static __device__ void factorize_point(const pl_schur_system &system, int32_t point,
                                       pl_damping damping, pl_point_factor factor,
                                       const double gradient[3])
{
    pl_point_terms terms;
#pragma unroll
    for (int i = 0; i < PL_POINT_SIZE; i++) {
        terms.damping[i] = pl_damping_term(damping, factor.packed[pl_packed(i, i)]);
        factor.packed[pl_packed(i, i)] += terms.damping[i];
        terms.own_motion[i] = gradient[i];
    }
    bool fixed = system.fixed_points && system.fixed_points[system.index.callers_point[point]];
    pl_status status = fixed ? PL_OK : pl_block_invert_factor(PL_POINT_SIZE, factor.packed);
    if (status != PL_OK)
        note_factor(system, status, &system.outcome->inverted_point,
                    system.index.callers_point[point]);
    if (fixed || status != PL_OK)
        factor = {}; /* the point stays, and the cameras do not report it as something else */
    pl_block_solve(PL_POINT_SIZE, factor.packed, terms.own_motion);
    terms.gain = pl_dot3(gradient, terms.own_motion);
    system.factors[point] = factor;
    system.terms[point] = terms;
#pragma unroll
    for (int i = 0; i < PL_POINT_SIZE; i++)
        system.points[point].motion[i] = terms.own_motion[i];
}

/* Each point's lanes sum its block and gradient, and the leading one factorises. */
static __global__ void eliminate_points(pl_schur_system system, pl_damping damping)
{
    const pl_grouping &tracks = system.index.by_point;
    pl_track_share share = pl_share_track(system.index);
    pl_point_state point = system.points[share.point];
    pl_point_factor block = {};
    double gradient[PL_POINT_SIZE] = {};
    for (int32_t k = share.begin; k < share.end; k += share.lanes) {
        pl_frame frame = system.frames[tracks.other[k]];
        double pixel[2], residual[2], by_camera[18], by_point[6];
        pl_load_pixel(system, tracks.observation[k], pixel);
        pl_camera_linearize(frame.values, point.position, pixel, residual, by_camera, by_point);
        double weight = weigh(system.loss, residual);
        if (system.point_weights)
            system.point_weights[k] = weight;
        add_point_row(by_point, residual[0], weight, block.packed, gradient);
        add_point_row(by_point + 3, residual[1], weight, block.packed, gradient);
    }
    pl_track_sum(share, block.packed);
    pl_track_sum(share, gradient);
    if (!share.leads)
        return;
    note_fault(system, check_finite(point.position));
    note_fault(system, check_finite(gradient));
    factorize_point(system, share.point, damping, block, gradient);
}

struct view {
    double weight, residual[2]; /* the residual has been multiplied by the weight */
};

/* Repeats of a pair share their Jacobian, so the first stands for all, and later ones for none. */
static __device__ view merge_repeats(const pl_schur_system &system, int32_t camera, int32_t k,
                                     const double *frame, const double position[3])
{
    const pl_grouping &views = system.index.by_camera;
    int32_t point = views.other[k];
    bool repeated = k > views.start[camera] && views.other[k - 1] == point;
    view sum = {};
    for (; !repeated && k < views.start[camera + 1] && views.other[k] == point; k++) {
        double pixel[2], residual[2];
        pl_load_pixel(system, views.observation[k], pixel);
        pl_camera_residual(frame, position, pixel, residual);
        double weight = weigh(system.loss, residual);
        sum.weight += weight;
        sum.residual[0] += weight * residual[0];
        sum.residual[1] += weight * residual[1];
    }
    return sum;
}

/* The pair adds Jc' K Jc to the block, where K = w I - w^2 Jp V^-1 Jp' for the weight w. */
static __device__ void add_view(const double *frame, const pl_point_state &point,
                                const pl_point_factor &factor, const view &seen,
                                pl_camera_sums &sums)
{
    double weight = seen.weight;
    double residual[2], by_camera[18], by_point[6];
    pl_camera_jacobian(frame, point.position, by_camera, by_point);
    double *top = by_point, *bottom = by_point + 3;
    residual[0] = weight * pl_dot3(top, point.motion) - seen.residual[0];
    residual[1] = weight * pl_dot3(bottom, point.motion) - seen.residual[1];
    pl_block_lower_times(PL_POINT_SIZE, factor.packed, top);
    pl_block_lower_times(PL_POINT_SIZE, factor.packed, bottom);
    double k00 = weight * (1 - weight * pl_dot3(top, top));
    double k11 = weight * (1 - weight * pl_dot3(bottom, bottom));
    double k01 = -weight * weight * pl_dot3(top, bottom);

    const double *u = by_camera, *v = by_camera + PL_CAMERA_SIZE;
#pragma unroll
    for (int i = 0; i < PL_CAMERA_SIZE; i++) {
        sums.diagonal[i] += weight * (u[i] * u[i] + v[i] * v[i]);
        sums.rhs[i] += u[i] * residual[0] + v[i] * residual[1];
        double ku = k00 * u[i] + k01 * v[i];
        double kv = k01 * u[i] + k11 * v[i];
#pragma unroll
        for (int j = 0; j <= i; j++) {
            double &entry = sums.block[pl_packed(i, j)];
            entry = fma(ku, u[j], fma(kv, v[j], entry));
        }
    }
}

static __device__ void prefetch_view(const pl_schur_system &system, int32_t k)
{
    const pl_grouping &views = system.index.by_camera;
    int64_t pixel_bytes = PL_PIXEL_SIZE * (system.precision == PL_F64 ? 8 : 4);
    pl_prefetch(system.points + views.other[k]);
    pl_prefetch(system.factors + views.other[k]);
    pl_prefetch(static_cast<const char *>(system.pixels) + pixel_bytes * views.observation[k]);
}

/* A warp owns a chunk. The sums fill its registers, so the frame stays in shared memory. */
static __global__ void __launch_bounds__(SMALL_BLOCK) sum_chunks(pl_schur_system system)
{
    __shared__ pl_frame frames[SMALL_BLOCK / PL_WARP];
    pl_chunk chunk = pl_chunk_at(system.index, pl_warp_index());
    if (chunk.camera < 0)
        return;
    double *frame = frames[threadIdx.x / PL_WARP].values;
    if (pl_lane() < PL_FRAME_SIZE)
        frame[pl_lane()] = system.frames[chunk.camera].values[pl_lane()];
    __syncwarp();

    pl_camera_sums sums = {};
    for (int32_t k = chunk.begin + pl_lane(); k < chunk.end; k += PL_WARP) {
        int32_t seen = system.index.by_camera.other[k];
        prefetch_view(system, min(k + PL_WARP, chunk.end - 1));
        pl_point_state point = system.points[seen];
        pl_point_factor factor = system.factors[seen];
        view merged = merge_repeats(system, chunk.camera, k, frame, point.position);
        if (system.camera_weights)
            system.camera_weights[k] = merged.weight;
        add_view(frame, point, factor, merged, sums);
    }
    pl_camera_sums &out = system.chunk_sums[pl_warp_index()];
    pl_store_warp_sums(sums.block, out.block);
    pl_store_warp_sums(sums.diagonal, out.diagonal);
    pl_store_warp_sums(sums.rhs, out.rhs);
}

/* The first nine lanes all factorise the block; each then solves for one column of the inverse. */
static __device__ void invert_camera_block(const pl_schur_system &system, int64_t camera,
                                           const double *block)
{
    double factor[PL_CAMERA_BLOCK];
    double column[PL_CAMERA_SIZE];
#pragma unroll
    for (int i = 0; i < PL_CAMERA_BLOCK; i++)
        factor[i] = block[i];
#pragma unroll
    for (int i = 0; i < PL_CAMERA_SIZE; i++)
        column[i] = i == threadIdx.x;
    note_factor(system, pl_block_invert_factor(PL_CAMERA_SIZE, factor),
                &system.outcome->inverted_camera, camera);
    pl_block_solve(PL_CAMERA_SIZE, factor, column);
    int64_t size = (int64_t)system.index.cameras * PL_CAMERA_SIZE;
#pragma unroll
    for (int j = 0; j < PL_CAMERA_SIZE; j++)
        system.inverse_blocks[j * size + camera * PL_CAMERA_SIZE + threadIdx.x] = column[j];
}

/* A block owns a camera, and a thread one of its sums. */
static __global__ void __launch_bounds__(SMALL_BLOCK)
    finish_cameras(pl_schur_system system, pl_damping damping)
{
    static_assert(CAMERA_SUMS <= SMALL_BLOCK);
    __shared__ pl_camera_sums sums;
    int64_t camera = blockIdx.x;
    int i = threadIdx.x;
    bool fixed = pl_is_fixed(system.fixed_cameras, camera); /* its rows of S are the identity's */
    if (i < CAMERA_SUMS) {
        const int32_t *first = system.index.first_chunk + camera;
        double sum = 0;
#pragma unroll 8
        for (int32_t chunk = first[0]; chunk < first[1]; chunk++)
            sum += reinterpret_cast<const double *>(&system.chunk_sums[chunk])[i];
        reinterpret_cast<double *>(&sums)[i] = fixed ? 0 : sum;
    }
    if (i < PL_FRAME_SIZE && !isfinite(system.frames[camera].values[i]))
        note_fault(system, PL_NOT_FINITE);
    __syncthreads();
    if (i < PL_CAMERA_SIZE) {
        uint32_t inverted_loss = ~pl_lost_bits(sums.diagonal[i], sums.block[pl_packed(i, i)]);
        if (inverted_loss > system.outcome->inverted_loss)
            atomicMax(&system.outcome->inverted_loss, inverted_loss);
        double term = fixed ? 1 : pl_damping_term(damping, sums.diagonal[i]);
        sums.block[pl_packed(i, i)] += term;
        system.damping[camera * PL_CAMERA_SIZE + i] = term;
        system.rhs[camera * PL_CAMERA_SIZE + i] = sums.rhs[i];
    }
    __syncthreads();
    if (i < PL_CAMERA_BLOCK)
        system.blocks[camera * PL_CAMERA_BLOCK + i] = sums.block[i];
    if (i < PL_CAMERA_SIZE)
        invert_camera_block(system, camera, sums.block);
}

pl_status pl_schur_system_eliminate(pl_context *context, const pl_schur_system *system,
                                    pl_damping damping)
{
    const pl_scene_index &index = system->index;
    PL_CUDA_TRY(context,
                cudaMemsetAsync(system->outcome, 0, sizeof *system->outcome, pl_stream(context)));
    PL_GPU_TRY(pl_launch_each(context, eliminate_points, index.point_threads, *system, damping));
    PL_GPU_TRY(pl_launch(context, sum_chunks, pl_warps(index.chunk_count, SMALL_BLOCK), *system));
    return pl_launch(context, finish_cameras, {index.cameras, SMALL_BLOCK}, *system, damping);
}
