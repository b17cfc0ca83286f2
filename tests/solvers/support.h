/* What the tests of libplumbline share: contexts, seeded numbers and arrays of either precision. */
#ifndef PL_TESTS_SOLVERS_SUPPORT_H
#define PL_TESTS_SOLVERS_SUPPORT_H

#include "solvers/shared/reals.h"

#include <plumbline/plumbline.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define assert_ok(call) assert_int_equal(call, PL_OK)

/* Written so that NaN fails. */
#define assert_at_most(value, limit)                                                               \
    do {                                                                                           \
        double measured = (value);                                                                 \
        if (!(measured <= (limit)))                                                                \
            fail_msg("%s is %g, over %g", #value, measured, (double)(limit));                      \
    } while (0)

static inline void assert_mentions(const pl_context *context, const char *text)
{
    if (!strstr(pl_message(context), text))
        fail_msg("\"%s\" does not mention \"%s\"", pl_message(context), text);
}

/* Group fixtures: *state is a context of the cpu solver. */
static inline int open_cpu(void **state)
{
    return pl_context_create(pl_find_solver("cpu"), NULL, (pl_context **)state);
}

static inline int close_cpu(void **state)
{
    pl_context_destroy(*state);
    return 0;
}

/* Lists a test whose *state is the name of a solver, for open_or_skip. */
#define ON(solver, test)                                                                           \
    {                                                                                              \
        solver ": " #test, test, NULL, NULL, solver                                                \
    }

static inline pl_context *open_or_skip(const char *name)
{
    pl_context *context = NULL;
    const pl_solver *solver = pl_find_solver(name);
    if (!solver || pl_context_create(solver, NULL, &context) != PL_OK) {
        pl_context_destroy(context);
        assert_string_not_equal(name, "cpu");
        skip();
    }
    return context;
}

/* In [-1, 1). */
static inline double random_real(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-52 - 1;
}

static inline int random_below(uint64_t *seed, int limit)
{
    return (int)((random_real(seed) + 1) / 2 * limit);
}

/* Cleared; release it with test_free. */
static inline void *new_array(int64_t count, size_t size)
{
    return test_calloc(count + 1, size);
}

static inline double *random_reals(uint64_t *seed, int64_t count)
{
    double *values = new_array(count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = random_real(seed);
    return values;
}

/* A copy in the given precision. */
static inline void *typed_copy(pl_precision precision, const double *values, int64_t count)
{
    void *copy = new_array(count, pl_real_size(precision));
    for (int64_t i = 0; i < count; i++)
        pl_store_real(precision, copy, i, values[i]);
    return copy;
}

static inline double relative_error(pl_precision precision, const void *got, const double *expected,
                                    int64_t count)
{
    double error = 0;
    double size = 0;
    for (int64_t i = 0; i < count; i++) {
        error = hypot(error, pl_load_real(precision, got, i) - expected[i]);
        size = hypot(size, expected[i]);
    }
    return error == 0 ? 0 : error / size;
}

#endif
