/* From the selection options to the list of cases. */
#ifndef PL_HARNESS_SELECTION_H
#define PL_HARNESS_SELECTION_H

#include "harness/driver/link.h"
#include "harness/operation.h"

typedef enum pl_purpose { PL_TO_LIST, PL_TO_CHECK, PL_TO_BENCH } pl_purpose;

typedef struct pl_selection_options {
    pl_worker_options worker;
    const char *suite, *filter, *solvers;
    bool allow_missing;
    pl_operands problems; /* files, generated problems or cases, instead of a suite */
} pl_selection_options;

enum { PL_SELECTION_OPTIONS = 10 };

/* Sets the defaults, and fills a table for pl_parse_options. */
void pl_selection_options_bind(pl_selection_options *options,
                               pl_option table[PL_SELECTION_OPTIONS]);
void pl_selection_options_free(pl_selection_options *options);

typedef struct pl_case {
    char *name;
    int solver;          /* an index into the selection's solvers */
    pl_verdict *verdict; /* NULL until it is decided */
    json_t *row;         /* its entry in "benchmarks", once it is timed */
    double seconds;      /* that its check took */
    char *dump;          /* the folder in which its inputs were saved, or NULL */
} pl_case;

/* The cases that share a problem and its references: one for each solver. */
typedef struct pl_group {
    const pl_operation *operation;
    pl_precision precision;
    pl_spec spec;
    int count;
    pl_case *cases;
} pl_group;

typedef struct pl_selection {
    const pl_selection_options *options;
    const char *suite; /* NULL if problems were named */
    json_t *solvers;   /* as a worker lists them */
    pl_group *groups;
    int64_t count, capacity;
    int64_t case_count;
    int max_jobs; /* the suite's cap, or 0 */
} pl_selection;

/* Asks the worker for its solvers, and about the files that were named. A case that cannot run,
 * such as one whose file is missing, comes back decided. No case at all is a usage error. */
bool pl_select(pl_selection *selection, const pl_selection_options *options, pl_purpose purpose,
               pl_link *link, pl_error *error);

void pl_group_free(pl_group *group);
void pl_selection_free(pl_selection *selection);

const char *pl_solver_name(const pl_selection *selection, int solver);

/* "operation/solver/precision/problem", as a new string. */
char *pl_case_name(const pl_selection *selection, const pl_group *group, int solver,
                   const char *problem);

/* A request about a spec, such as PL_PREPARE or PL_INSPECT. */
pl_request pl_request_for(pl_request_kind kind, const pl_spec *spec);

#endif
