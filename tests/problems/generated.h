/* For tests: cmocka, and a problem from the text of its spec. */
#ifndef PL_TESTS_PROBLEMS_GENERATED_H
#define PL_TESTS_PROBLEMS_GENERATED_H

#include "common/memory.h"
#include "problems/generate.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

/* NULL if the generator refuses. */
static inline pl_problem *try_generating(const char *text, pl_precision precision, uint64_t seed)
{
    pl_spec spec;
    pl_error error;
    assert_true(pl_spec_parse(text, &spec, &error));
    const pl_parameter *tables[] = {pl_find_family(spec.source)->parameters, NULL};
    assert_true(pl_spec_validate(&spec, tables, &error));
    pl_problem *problem = pl_problem_generate(&spec, precision, seed, &error);
    pl_spec_free(&spec);
    return problem;
}

/* In f64, from seed 1, with the spec written as by printf. */
__attribute__((format(printf, 1, 2))) static inline pl_problem *generated(const char *format, ...)
{
    char text[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pl_problem *problem = try_generating(text, PL_F64, 1);
    assert_non_null(problem);
    return problem;
}

#endif
