/* Solves a user's own problem, checks the answer with the reference, and writes it. */
#ifndef PL_HARNESS_SOLVE_H
#define PL_HARNESS_SOLVE_H

#include "problems/problem.h"

#include <jansson.h>
#include <plumbline/plumbline.h>

/* What was not given is NULL or negative. */
typedef struct pl_solve_request {
    const char *path, *rhs, *out, *loss, *fix;
    double tolerance;
    int64_t max_iterations;
    pl_precision precision;
    bool as_json;
    pl_context *context;
    json_t *facts; /* what the command prints */
} pl_solve_request;

/* Both write nothing unless they succeed. */
bool pl_solve_matrix(const pl_solve_request *request, pl_problem *problem, pl_error *error);
bool pl_solve_graph(const pl_solve_request *request, pl_problem *problem, pl_error *error);

/* For a large sparse symmetric matrix with its right-hand sides. */
pl_status pl_solve_by_pcg(const pl_solve_request *request, const pl_problem *problem, pl_dense *x);
bool pl_verify_pcg(const pl_solve_request *request, const pl_problem *problem, const pl_dense *x,
                   pl_error *error);

/* Whether A is singular to working precision, by a few solves with the plan that factorised it. */
bool pl_seems_singular(const pl_solve_request *request, pl_plan *cholesky, const pl_dense *a);

/* Notes how the solver ended, and turns a failure into an error with the solver's message. */
bool pl_solve_conclude(const pl_solve_request *request, pl_status status, pl_error *error);

/* The same for an answer that the solver called right. Fails unless value <= limit. */
bool pl_solve_verify(const pl_solve_request *request, const char *measure, double value,
                     double limit, pl_error *error);

/* Doubles in the request's precision, as a new array. */
void *pl_solve_narrow(const pl_solve_request *request, const double *values, int64_t count);

#endif
