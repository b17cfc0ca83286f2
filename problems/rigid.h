/* Rotations and rigid motions, for making problems and for starting values. */
#ifndef PL_PROBLEMS_RIGID_H
#define PL_PROBLEMS_RIGID_H

#include "common/graph.h"

/* A point X goes to R X + t. The quaternion is x, y, z, w, of unit length. */
typedef struct pl_rigid {
    double t[3], q[4];
} pl_rigid;

/* To and from an angle-axis vector. The angle comes out at most pi. */
pl_rigid pl_rigid_rotation(double x, double y, double z);
void pl_rigid_angles(pl_rigid motion, double angles[3]);

/* Moves a point in place. */
void pl_rigid_apply(pl_rigid motion, double point[3]);

/* b, then a. */
pl_rigid pl_rigid_compose(pl_rigid a, pl_rigid b);
pl_rigid pl_rigid_inverse(pl_rigid motion);

/* To and from a model's poses. One in the plane turns about z. */
pl_rigid pl_rigid_load(pl_model model, const double *pose);
void pl_rigid_store(pl_model model, pl_rigid motion, double *pose);

#endif
