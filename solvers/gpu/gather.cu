/* Copies through a table of positions. */
#include "solvers/gpu/gather.h"

#include "solvers/gpu/kernel.cuh"

template <typename T>
static __global__ void gather(int64_t count, const int32_t *source, const T *from, T *to)
{
    int64_t i = pl_thread_index();
    if (i < count)
        to[i] = from[source[i]];
}

pl_status pl_gather(pl_context *context, pl_precision precision, int64_t count,
                    const int32_t *source, const void *from, void *to)
{
    return pl_with_real(precision, [&](auto zero) {
        return pl_launch_each(context, gather<decltype(zero)>, count, count, source, from, to);
    });
}

pl_status pl_gather_indices(pl_context *context, int64_t count, const int32_t *source,
                            const int32_t *from, int32_t *to)
{
    return pl_launch_each(context, gather<int32_t>, count, count, source, from, to);
}
