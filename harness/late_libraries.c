/* Loads NVIDIA's libraries, and points the program's stand-ins at their functions. */
#include "harness/late_libraries.h"

#include <dlfcn.h>

/* The libraries stay loaded until the process ends. */
bool pl_load_late_libraries(pl_error *error)
{
    for (const pl_late_function *function = pl_late_functions; function->name; function++) {
        void *library = dlopen(function->library, RTLD_LAZY);
        *function->address = library ? dlsym(library, function->name) : NULL;
        if (!*function->address)
            return pl_raise(error, PL_EXIT_MACHINE, "%s", dlerror());
    }
    return true;
}
