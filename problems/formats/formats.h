/* The readers. Each starts at the first token of its file, and fills a zeroed problem that can be
 * destroyed whether or not the scanner has failed. Counts in a header are only claims: memory is
 * taken as the data arrives. */
#ifndef PL_PROBLEMS_FORMATS_FORMATS_H
#define PL_PROBLEMS_FORMATS_FORMATS_H

#include "problems/formats/scanner.h"
#include "problems/problem.h"

/* Rows, columns, cameras or points. The largest public matrices have 226 million rows, and row
 * offsets for this many take 1 GiB. */
#ifndef PL_MAX_DIMENSION /* the fuzzer sets its own */
#define PL_MAX_DIMENSION (INT64_C(1) << 28)
#endif

/* Sparse entries after mirroring, or observations: what a 32-bit index can count. */
#define PL_MAX_ENTRIES INT32_MAX

void pl_read_bal(pl_scanner *scanner, pl_problem *problem);
void pl_read_g2o(pl_scanner *scanner, pl_problem *problem);
void pl_read_matrix_market(pl_scanner *scanner, pl_problem *problem);
void pl_read_strd(pl_scanner *scanner, pl_problem *problem);

/* Whether `path` is the folder of a COLMAP model, or one of its files. If so, *problem is the
 * model, or NULL after an error. */
bool pl_read_colmap(const char *path, pl_problem **problem, pl_error *error);

/* The source's current file, in whichever format its content shows. */
pl_problem *pl_read_any_format(pl_source *source, pl_error *error);

#endif
