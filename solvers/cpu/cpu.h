/* The solver that needs no GPU. */
#ifndef PL_SOLVERS_CPU_H
#define PL_SOLVERS_CPU_H

#include <plumbline/solver.h>

extern const pl_solver pl_cpu_solver;

#endif
