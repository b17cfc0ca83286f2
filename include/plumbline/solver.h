/* The solver table: what the built-in solvers and plug-ins implement. Needs no library.
 *
 * Solvers are called through plumbline.h, which has already checked arguments, patterns and the
 * order of calls, and has moved every array into the solver's kind of memory. Every size, count and
 * leading dimension fits an int32_t, though their products may not; any size may be 0. A struct
 * that is passed by pointer lasts only for the call. Each operation has:
 *
 *   create   the structure, once: analysis and all allocation. Pattern arrays outlive the object.
 *            If it fails after setting *self, destroy is still called.
 *   values   new numbers in that structure. They stay valid and unchanged until the next such call.
 *   solve    allocates nothing, and may be called many times.
 *   wait     blocks until the context's stream is done, and returns the first numerical failure
 *            since the last wait. The other calls may only enqueue work, and return no numerical
 *            status. *outcome arrives as {0, 0, NaN}.
 *   destroy  accepts a half-built object. The stream is idle. */
#ifndef PLUMBLINE_SOLVER_H
#define PLUMBLINE_SOLVER_H

#include <plumbline/jacobian.h>
#include <plumbline/nonlinear.h>
#include <plumbline/status.h>
#include <plumbline/views.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PL_SOLVER_VERSION 1
#define PL_MESSAGE_SIZE 256

/* Hands out the solver's kind of memory, aligned to 256 bytes and not cleared. */
typedef struct pl_allocator {
    void *(*allocate)(void *user, size_t bytes); /* NULL if there is no room */
    void (*release)(void *user, void *memory);   /* accepts NULL */
    void *user;
} pl_allocator;

/* One solver on one stream, used by one thread at a time. */
typedef struct pl_context {
    const struct pl_solver *solver;
    void *stream; /* a cudaStream_t; unused on the host */
    pl_allocator allocator;
    const char *const *settings; /* "key=value" strings, ended by NULL */
    void *state;                 /* the solver's own, between open and close */
    char message[PL_MESSAGE_SIZE];
} pl_context;

/* Solves A x = b (cholesky) or minimises |A x - b| (qr), for `count` columns of b. */
typedef struct pl_dense_ops {
    pl_status (*create)(pl_context *context, const pl_dense_shape *shape, void **self);
    /* Writes to a only if the shape allows it. */
    pl_status (*factorize)(void *self, void *a, int64_t lda);
    pl_status (*solve)(void *self, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx);
    pl_status (*wait)(void *self, pl_outcome *outcome);
    void (*destroy)(void *self);
} pl_dense_ops;

/* y += A x (spmv), A' x (spmv_t) or A' A x (normal). With PL_OVERWRITE, y is not read. NaN and
 * infinity propagate as in IEEE arithmetic, only through stored entries, and are no failure. */
typedef struct pl_product_ops {
    pl_status (*create)(pl_context *context, const pl_sparse_pattern *pattern, void **self);
    pl_status (*set_values)(void *self, const void *values);
    pl_status (*multiply)(void *self, const void *x, void *y, pl_update update);
    pl_status (*wait)(void *self, pl_outcome *outcome);
    void (*destroy)(void *self);
} pl_product_ops;

/* Solves (J'J + lambda D) step = -J'r by eliminating the points. The step holds the cameras, then
 * the points. set_damping follows each set_values, and may be repeated. */
typedef struct pl_schur_ops {
    pl_status (*create)(pl_context *context, const pl_scene_pattern *pattern, void **self);
    pl_status (*set_values)(void *self, const pl_scene_values *values);
    pl_status (*set_damping)(void *self, pl_damping damping);
    pl_status (*solve)(void *self, const pl_pcg_options *options, void *step);
    pl_status (*apply)(void *self, pl_schur_part part, const void *in, void *out); /* optional */
    pl_status (*wait)(void *self, pl_outcome *outcome);
    void (*destroy)(void *self);
} pl_schur_ops;

/* The same step for any Jacobian. The first `kept` variables make up the reduced system, and no
 * factor has two of the others. With all kept, this is conjugate gradients on the damped Hessian.
 */
typedef struct pl_block_schur_ops {
    pl_status (*create)(pl_context *context, const pl_jacobian_pattern *pattern, int64_t kept,
                        void **self);
    pl_status (*set_values)(void *self, const pl_jacobian_values *values);
    pl_status (*set_damping)(void *self, pl_damping damping);
    pl_status (*solve)(void *self, const pl_pcg_options *options, void *step);
    pl_status (*apply)(void *self, pl_schur_part part, const void *in, void *out); /* optional */
    pl_status (*wait)(void *self, pl_outcome *outcome);
    void (*destroy)(void *self);
} pl_block_schur_ops;

/* Builds H + lambda D and g, where lambda is 0 until set_damping. The export is the upper triangle
 * in compressed columns with rising rows. It holds each variable's diagonal block, and the block of
 * each two variables that share a factor and are not fixed. create counts its entries. */
typedef struct pl_hessian_ops {
    pl_status (*create)(pl_context *context, const pl_jacobian_pattern *pattern,
                        pl_hessian_options options, int64_t *nonzeros, void **self);
    pl_status (*set_values)(void *self, const pl_jacobian_values *values);
    pl_status (*set_damping)(void *self, pl_damping damping);
    pl_status (*export_pattern)(void *self, void *column_start, void *row);
    pl_status (*export_values)(void *self, void *values, void *gradient); /* either may be NULL */
    pl_status (*wait)(void *self, pl_outcome *outcome);
    void (*destroy)(void *self);
} pl_hessian_ops;

/* Solves A x = b from x = 0, for a symmetric A with square blocks and both triangles stored.
 * Block-Jacobi takes the diagonal blocks; one that is not positive definite is PL_BREAKDOWN. */
typedef struct pl_pcg_ops {
    pl_status (*create)(pl_context *context, const pl_sparse_pattern *pattern, void **self);
    pl_status (*set_values)(void *self, const void *values);
    pl_status (*solve)(void *self, const pl_pcg_options *options, const void *b, void *x);
    pl_status (*wait)(void *self, pl_outcome *outcome);
    void (*destroy)(void *self);
} pl_pcg_ops;

enum pl_capability {
    PL_CAN_F64 = 1,
    PL_CAN_F32 = 2,
    PL_REPEATABLE = 4,         /* the same input gives the same bits */
    PL_CHECKS_BAL_INDICES = 8, /* optimize itself answers PL_MISUSE to one that is out of range */
};

/* An operation that the solver lacks is NULL. create may also answer PL_UNSUPPORTED. */
typedef struct pl_solver {
    int32_t version; /* PL_SOLVER_VERSION */
    const char *name;
    pl_memory memory;
    uint32_t capabilities;
    const char *const *setting_keys; /* the keys that it accepts, ended by NULL; may be NULL */

    pl_status (*open)(pl_context *context); /* optional; must not use the allocator */
    void (*close)(pl_context *context);     /* optional; also follows a failed open */

    const pl_dense_ops *cholesky, *qr;
    const pl_product_ops *spmv, *spmv_t, *normal;
    const pl_schur_ops *schur;
    const pl_block_schur_ops *block_schur;
    const pl_hessian_ops *hessian;
    const pl_pcg_ops *pcg;

    /* All in one call, from host arrays, whatever the solver's kind of memory; see pl_optimize. */
    pl_status (*optimize)(pl_context *context, const pl_nonlinear *problem,
                          const pl_optimize_options *options, pl_summary *summary);
} pl_solver;

/* The one function that a plug-in exports. */
__attribute__((visibility("default"))) const pl_solver *pl_plugin_solver(void);

static inline void *pl_allocate(pl_context *context, size_t bytes)
{
    return context->allocator.allocate(context->allocator.user, bytes);
}

static inline void pl_release(pl_context *context, void *memory)
{
    context->allocator.release(context->allocator.user, memory);
}

/* The value given for one of the solver's keys, or the fallback. */
static inline const char *pl_setting(const pl_context *context, const char *key,
                                     const char *fallback)
{
    size_t length = strlen(key);
    for (const char *const *setting = context->settings; setting && *setting; setting++)
        if (strncmp(*setting, key, length) == 0 && (*setting)[length] == '=')
            fallback = *setting + length + 1;
    return fallback;
}

/* Leaves a message for the caller, and returns the status. */
__attribute__((format(printf, 3, 4))) static inline pl_status
pl_fail(pl_context *context, pl_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->message, sizeof context->message, format, arguments);
    va_end(arguments);
    return status;
}

#ifdef __cplusplus
}
#endif
#endif
