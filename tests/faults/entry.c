/* Offers a built-in solver, which a patch has made faulty, as the plug-in "faulty". */
#include <plumbline/solver.h>

extern const pl_solver ORIGINAL;

const pl_solver *pl_plugin_solver(void)
{
    static pl_solver solver;
    solver = ORIGINAL;
    solver.name = "faulty";
    return &solver;
}
