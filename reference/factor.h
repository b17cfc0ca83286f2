/* The reference's own COLMAP cameras and poses, differentiated by complex steps. */
#ifndef PL_REFERENCE_FACTOR_H
#define PL_REFERENCE_FACTOR_H

#include "common/graph.h"

enum { PL_MAX_RESIDUAL = 6, PL_MAX_FACTOR_VARIABLES = 3, PL_MAX_FACTOR_COLUMNS = 17 };

/* Loops over fewer factors than this are quicker on one thread. */
enum { PL_PARALLEL_FACTORS = 512 };

typedef struct pl_variable_name {
    pl_group_id group;
    int64_t index;
} pl_variable_name;

/* How many numbers of a step belong to one variable. A rotation takes three. */
int pl_reference_step_size(pl_model model, pl_group_id group);

/* Returns how many variables the factor joins. */
int pl_reference_factor_variables(const pl_graph *graph, int64_t factor,
                                  pl_variable_name names[PL_MAX_FACTOR_VARIABLES]);

/* A factor's share of J'WJ and J'Wr, with the loss's weight in W. Its columns are those of its
 * variables in turn, and zero for one that is fixed. Not for BAL scenes. */
typedef struct pl_factor_normal {
    double hessian[PL_MAX_FACTOR_COLUMNS][PL_MAX_FACTOR_COLUMNS];
    double gradient[PL_MAX_FACTOR_COLUMNS];
} pl_factor_normal;

void pl_reference_factor_normal(const pl_graph *graph, int64_t factor, pl_loss loss,
                                pl_factor_normal *normal);

/* The same factor's r'Wr, without the loss. */
double pl_reference_squared_error(const pl_graph *graph, int64_t factor);

/* Its r, and the columns of its J. */
void pl_reference_factor_linear(const pl_graph *graph, int64_t factor, double *r,
                                double columns[][PL_MAX_RESIDUAL]);

/* Moves one variable by its part of a step. */
void pl_reference_move(pl_model model, pl_group_id group, const double *step, double *value);

#endif
