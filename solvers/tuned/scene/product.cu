/* S x in two passes that recompute each observation's derivatives: by point, then by camera.
 *
 * The first pass is bound by gathering cameras, so they are made small. The lens is symmetric about
 * its axis n, and J'J does not see how the image is turned about it. So the image is taken as the
 * plane normal to n, in world coordinates: a point at d from the centre appears at g(|p|^2) p, with
 * p = n - d / (n.d), and no rotation matrix is needed. */
#include "solvers/tuned/scene/product.cuh"

constexpr int CHUNK_BLOCK = 128;
constexpr int CAMERA_BLOCK = 256;

/* The pass by point waits on memory, so it gets as many warps as fit without spilling. */
constexpr int POINT_BLOCK = 128;
constexpr int RESIDENT_POINT_BLOCKS = 7;

/* A change of camera, or the gradient that is dual to one. */
struct camera_change {
    double turn[3], shift[3]; /* a point moves by turn x d + shift, relative to the camera */
    double lens[3];
};

/* Nine 16-byte words: an odd number, so that lanes with different cameras use different banks. */
struct alignas(16) moving_camera {
    double axis[3], centre[3];
    double lens[3]; /* the coefficients of g: f, f k1, f k2 */
    camera_change change;
};

/* Jp' e and the lens's share of Jc' e, for the change e of an observation's pixel. */
struct pull {
    double offset[3]; /* d */
    double force[3];
    double radial, square; /* p.e and |p|^2 */
};

void pl_schur_product_lay_out(pl_schur_product *product, const pl_scene_index &index,
                              pl_layout *layout)
{
    product->cameras = pl_take<moving_camera>(layout, index.cameras);
    product->chunk_forces = pl_take<double>(layout, (int64_t)index.chunk_count * PL_CAMERA_SIZE);
    int blocks = (int)pl_warps(index.cameras, CAMERA_BLOCK).blocks;
    product->curvature = {pl_take<double>(layout, blocks), blocks};
}

/* e = Jc change - Jp motion. */
static __device__ __forceinline__ pull pull_of(const moving_camera &camera,
                                               const double position[3], const double motion[3],
                                               double weight)
{
    const camera_change &change = camera.change;
    pull out;
    double *d = out.offset;
    double ray[3], p[3], slide[3];
#pragma unroll
    for (int i = 0; i < 3; i++)
        d[i] = position[i] - camera.centre[i];
    double nearness = 1 / pl_dot3(camera.axis, d);
#pragma unroll
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        ray[i] = d[i] * nearness;
        p[i] = camera.axis[i] - ray[i];
        slide[i] =
            fma(change.turn[j], d[k], fma(-change.turn[k], d[j], change.shift[i] - motion[i]));
    }
    double along = pl_dot3(camera.axis, slide);
#pragma unroll
    for (int i = 0; i < 3; i++)
        slide[i] = along * ray[i] - slide[i]; /* the change of p, times the depth */

    double s = out.square = pl_dot3(p, p);
    double scale = nearness * (camera.lens[0] + s * (camera.lens[1] + s * camera.lens[2]));
    double slope = 2 * nearness * (camera.lens[1] + 2 * s * camera.lens[2]);
    double outward = pl_dot3(p, slide);
    double stretch = slope * outward + change.lens[0] + s * (change.lens[1] + s * change.lens[2]);
    out.radial = weight * (scale * outward + stretch * s); /* e = scale slide + stretch p */

    /* The force is (ray.t) n - t, for t = scale e + slope (p.e) p. That also removes what rounding
     * has left of t along the axis, which would swamp the small terms of a long lens. */
    double by_slide = weight * scale * scale;
    double by_p = weight * scale * stretch + slope * out.radial;
    double t[3];
#pragma unroll
    for (int i = 0; i < 3; i++)
        t[i] = by_slide * slide[i] + by_p * p[i];
    double by_axis = pl_dot3(ray, t);
#pragma unroll
    for (int i = 0; i < 3; i++)
        out.force[i] = by_axis * camera.axis[i] - t[i];
    return out;
}

/* A thread owns a camera, and turns its part of x from the file's parameters into a change. */
static __global__ void move_cameras(pl_schur_system system, const double *x, moving_camera *cameras)
{
    int64_t index = pl_thread_index();
    if (index >= system.index.cameras)
        return;
    pl_frame frame = system.frames[index];
    const double *rotation = frame.values + PL_FRAME_ROTATION;
    const double *lens = frame.values + PL_FRAME_LENS;
    x += index * PL_CAMERA_SIZE;

    moving_camera camera;
    camera_change &change = camera.change;
    double origin[3], swing[3];
    pl_rotate_back(rotation, frame.values + PL_FRAME_TRANSLATION, origin);
    pl_rotate_back(frame.values + PL_FRAME_TANGENT, x, change.turn); /* R'T = T' */
    pl_rotate_back(rotation, x + 3, change.shift);
    pl_cross(origin, change.turn, swing);
#pragma unroll
    for (int i = 0; i < 3; i++) {
        camera.axis[i] = rotation[6 + i];
        camera.centre[i] = -origin[i];
        camera.lens[i] = i == 0 ? lens[0] : lens[0] * lens[i];
        change.shift[i] += swing[i];
        change.lens[i] = i == 0 ? x[6] : lens[i] * x[6] + lens[0] * x[6 + i];
    }
    cameras[index] = camera;
}

/* A factor is read once in a product, so it should not push points out of the cache. */
static __device__ pl_point_factor read_once(const pl_point_factor *stored)
{
    pl_point_factor factor;
#pragma unroll
    for (int i = 0; i < PL_PACKED_SIZE(PL_POINT_SIZE); i += 2) {
        double2 pair = __ldcs(reinterpret_cast<const double2 *>(stored->packed + i));
        factor.packed[i] = pair.x;
        factor.packed[i + 1] = pair.y;
    }
    return factor;
}

/* Each point's lanes sum the forces on it, and the leading one solves for its motion. */
static __global__ void __launch_bounds__(POINT_BLOCK, RESIDENT_POINT_BLOCKS)
    move_points(pl_schur_system system, const moving_camera *__restrict__ cameras)
{
    pl_track_share share = pl_share_track(system.index);
    pl_point_state point = system.points[share.point];
    pl_prefetch(system.factors + share.point);
    const int32_t *seen_by = system.index.by_point.other;
    const double at_rest[3] = {};
    double force[3] = {};
    int32_t next = share.begin < share.end ? seen_by[share.begin] : 0;
#pragma unroll 1
    for (int32_t k = share.begin; k < share.end; k += share.lanes) {
        moving_camera camera = cameras[next];
        if (k + share.lanes < share.end)
            next = seen_by[k + share.lanes];
        pull one = pull_of(camera, point.position, at_rest, pl_weight_at(system.point_weights, k));
#pragma unroll
        for (int i = 0; i < 3; i++)
            force[i] += one.force[i];
    }
    pl_point_factor factor = read_once(system.factors + share.point);
    pl_track_sum(share, force);
    if (!share.leads)
        return;
    pl_block_solve(PL_POINT_SIZE, factor.packed, force);
    double *motion = system.points[share.point].motion;
    motion[0] = force[0];
    *reinterpret_cast<double2 *>(motion + 1) = {force[1], force[2]};
}

static __device__ __forceinline__ void add_pull(const pull &one, double sums[PL_CAMERA_SIZE])
{
    double power = one.radial;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        sums[i] = fma(one.offset[j], one.force[k], fma(-one.offset[k], one.force[j], sums[i]));
        sums[3 + i] += one.force[i];
        sums[6 + i] += power;
        power *= one.square;
    }
}

/* A warp owns a chunk. Each lane fetches its next point, and the index of the one after, while it
 * works on this one. Chunks go backwards, since the pass by point left its last points in the
 * cache. */
static __global__ void __launch_bounds__(CHUNK_BLOCK)
    pull_cameras(pl_schur_system system, pl_schur_product product)
{
    int64_t number = system.index.chunk_count - 1 - pl_warp_index();
    pl_chunk chunk = pl_chunk_at(system.index, number);
    if (chunk.camera < 0)
        return;
    auto seen = [&](int32_t k) { return system.index.by_camera.other[min(k, chunk.end - 1)]; };
    int32_t k = chunk.begin + pl_lane();
    moving_camera camera = product.cameras[chunk.camera];
    pl_point_state next = system.points[seen(k)];
    int32_t after_next = seen(k + PL_WARP);
    double sums[PL_CAMERA_SIZE] = {};
    for (; k < chunk.end; k += PL_WARP) {
        pl_point_state point = next;
        next = system.points[after_next];
        after_next = seen(k + 2 * PL_WARP);
        double weight = pl_weight_at(system.camera_weights, k);
        add_pull(pull_of(camera, point.position, point.motion, weight), sums);
    }
    pl_store_warp_sums(sums, product.chunk_forces + number * PL_CAMERA_SIZE);
}

/* The transpose of what move_cameras does to x. */
static __device__ void to_parameters(const pl_frame &frame, const double centre[3],
                                     const double sums[PL_CAMERA_SIZE], double out[PL_CAMERA_SIZE])
{
    const double *lens = frame.values + PL_FRAME_LENS;
    double torque[3];
    pl_cross(centre, sums + 3, torque);
#pragma unroll
    for (int i = 0; i < 3; i++)
        torque[i] += sums[i];
    pl_rotate(frame.values + PL_FRAME_TANGENT, torque, out);
    pl_rotate(frame.values + PL_FRAME_ROTATION, sums + 3, out + 3);
    out[6] = sums[6] + lens[1] * sums[7] + lens[2] * sums[8];
    out[7] = lens[0] * sums[7];
    out[8] = lens[0] * sums[8];
}

/* The warp adds up a camera's chunks, then the damping. Returns the lane's term of x' S x. */
static __device__ double finish_camera(const pl_schur_system &system,
                                       const pl_schur_product &product, int64_t camera,
                                       const double *x, double *out)
{
    const int32_t *first = system.index.first_chunk + camera;
    int64_t row = camera * PL_CAMERA_SIZE + min(pl_lane(), PL_CAMERA_SIZE - 1);
    double damped = system.damping[row] * x[row];
    pl_frame frame = system.frames[camera];
    moving_camera moving = product.cameras[camera];
    double sums[PL_CAMERA_SIZE] = {};
    for (int64_t chunk = first[0] + pl_lane(); chunk < first[1]; chunk += PL_WARP)
#pragma unroll
        for (int i = 0; i < PL_CAMERA_SIZE; i++)
            sums[i] += product.chunk_forces[chunk * PL_CAMERA_SIZE + i];
#pragma unroll
    for (int i = 0; i < PL_CAMERA_SIZE; i++)
        sums[i] = pl_warp_sum(sums[i]);
    double gradient[PL_CAMERA_SIZE];
    to_parameters(frame, moving.centre, sums, gradient);
    double own = 0;
#pragma unroll
    for (int i = 0; i < PL_CAMERA_SIZE; i++)
        own = i == pl_lane() ? gradient[i] : own;
    if (pl_lane() >= PL_CAMERA_SIZE)
        return 0;
    double entry = pl_is_fixed(system.fixed_cameras, camera) ? damped : own + damped;
    double term = x[row] * entry;
    out[row] = entry;
    return term;
}

/* A warp owns a camera. */
static __global__ void finish_product(pl_schur_system system, pl_schur_product product,
                                      const double *x, double *out)
{
    int64_t camera = pl_warp_index();
    double term =
        camera < system.index.cameras ? finish_camera(system, product, camera, x, out) : 0;
    pl_store_block_sum(term, product.curvature.values);
}

pl_status pl_schur_product_move_points(pl_context *context, const pl_schur_system &system,
                                       const pl_schur_product &product, const double *x)
{
    pl_grid warps = {pl_ceil_div(system.index.cameras, PL_WARP), PL_WARP};
    PL_GPU_TRY(pl_launch(context, move_cameras, warps, system, x, product.cameras));
    pl_grid points = {pl_ceil_div(system.index.point_threads, POINT_BLOCK), POINT_BLOCK};
    return pl_launch(context, move_points, points, system, product.cameras);
}

pl_status pl_schur_product_multiply(pl_context *context, const pl_schur_system &system,
                                    const pl_schur_product &product, const double *x, double *out)
{
    const pl_scene_index &index = system.index;
    PL_GPU_TRY(pl_schur_product_move_points(context, system, product, x));
    PL_GPU_TRY(pl_launch(context, pull_cameras, pl_warps(index.chunk_count, CHUNK_BLOCK), system,
                         product));
    return pl_launch(context, finish_product, pl_warps(index.cameras, CAMERA_BLOCK), system,
                     product, x, out);
}
