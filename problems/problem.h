/* A problem, read from a file or generated. */
#ifndef PL_PROBLEMS_PROBLEM_H
#define PL_PROBLEMS_PROBLEM_H

#include "common/data.h"
#include "common/error.h"
#include "common/graph.h"
#include "common/jacobian.h"
#include "problems/document.h"

#include <plumbline/status.h>

typedef enum pl_problem_kind {
    PL_DENSE_MATRIX,
    PL_SPARSE_MATRIX,
    PL_SCENE,
    PL_GRAPH,
    PL_JACOBIAN,
} pl_problem_kind;

/* What the problem's maker knows about the right result. All zero means nothing special. */
typedef struct pl_truth {
    pl_status status;  /* the failure that a solver must report */
    int64_t pivot;     /* with PL_NOT_POSITIVE_DEFINITE, from 1 */
    bool may_refuse;   /* so ill-conditioned that an honest numerical failure passes too */
    bool integers;     /* entries are small integers, so products with such vectors are exact */
    double condition;  /* in the 2-norm */
    pl_dense solution; /* for the problem's own right-hand side, in f64 */
    double tolerance;  /* on the relative error against that solution, in f64 */
    double digits;     /* or the correct digits that its worst coefficient must have */
} pl_truth;

/* Owns all its arrays. Only the member that `kind` names is filled. */
typedef struct pl_problem {
    pl_problem_kind kind;
    pl_dense dense;
    pl_sparse sparse;
    pl_scene scene;
    pl_graph graph;
    pl_jacobian jacobian; /* no file holds one, so it is not copied; its user rounds it */
    pl_dense rhs;         /* no values unless the problem brings its own */
    pl_truth truth;
    pl_document documents[PL_MAX_DOCUMENTS]; /* that a graph came from; a copy has none */
    int document_count;
    bool from_archive;
} pl_problem;

/* Reads the folder of a COLMAP model, or a BAL, g2o, Matrix Market or NIST StRD file, plain,
 * compressed or in an archive; the content tells which. NAME_rhs1.mtx or NAME_b.mtx beside a matrix
 * is read as its right-hand side. */
pl_problem *pl_problem_read(const char *path, pl_error *error);

/* Whether writing `output` would leave alone every file that is read for the problem at `path`. */
bool pl_spares_problem(const char *output, const char *path, pl_error *error);

/* A file's name without its folders, its compressor's extension and its format's, as a new string:
 * "data/run.2.mtx.gz" gives "run.2". */
char *pl_file_stem(const char *path);

/* The file at `path`, or else that name with a compressor's extension, as a new string, or NULL. */
char *pl_find_packed(const char *path);

/* The same for the first file that has the folder and stem of `path`, and one of the endings. */
char *pl_find_beside(const char *path, const char *const *endings, int64_t count);

/* The folder of real problems, as a new string: $PLUMBLINE_DATA, else in the user's cache. */
char *pl_problem_folder(void);

/* Where a suite's real problem is, as a new string, or NULL if it is missing. A relative path is
 * looked up in the folder of real problems, where it may also be unpacked or an archive. */
char *pl_problem_locate(const char *path);

pl_problem *pl_problem_copy(const pl_problem *problem);

/* Rounds every input to the precision, so that solver and reference see the same numbers. */
void pl_problem_round(pl_problem *problem, pl_precision precision);

/* Turn a matrix problem into the other kind, in place. A problem of that kind is left alone. */
void pl_problem_densify(pl_problem *problem);
void pl_problem_sparsify(pl_problem *problem);

/* Turns a scene into a graph, in place. Any other problem is left alone. */
void pl_problem_make_graph(pl_problem *problem);

static inline bool pl_problem_is_matrix(const pl_problem *problem)
{
    return problem->kind == PL_DENSE_MATRIX || problem->kind == PL_SPARSE_MATRIX;
}

/* These three take either kind of matrix. */
int64_t pl_problem_rows(const pl_problem *problem);
int64_t pl_problem_cols(const pl_problem *problem);
bool pl_problem_is_symmetric(const pl_problem *problem);

void pl_problem_destroy(pl_problem *problem);

#endif
