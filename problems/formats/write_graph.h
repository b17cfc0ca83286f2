/* Writes a scene or a pose graph in the format that it came in. */
#ifndef PL_PROBLEMS_FORMATS_WRITE_GRAPH_H
#define PL_PROBLEMS_FORMATS_WRITE_GRAPH_H

#include "problems/problem.h"

/* Whether the problem could be written there, so that a long solve can fail before it starts. */
bool pl_graph_writable(const pl_problem *problem, const char *path, pl_error *error);

/* Writes a graph that is a BAL scene or was read from files. Of those, only the numbers that have
 * changed are rewritten. A COLMAP model goes into the folder `path`, and needs each point's mean
 * reprojection error. A file is compressed if its name ends in .gz, .bz2, .xz or .zst. */
bool pl_write_graph(const pl_problem *problem, const double *point_errors, const char *path,
                    pl_error *error);

#endif
