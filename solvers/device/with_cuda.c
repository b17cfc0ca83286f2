/* The devices and solvers of a build with CUDA. */
#include "solvers/cpu/cpu.h"
#include "solvers/device/device.h"
#include "solvers/tuned/operations.h"
#include "solvers/vendor/operations.h"

#include <plumbline/plumbline.h>

const pl_device *pl_device_for(pl_memory memory)
{
    return memory == PL_HOST_MEMORY ? &pl_host_device : &pl_cuda_device;
}

const pl_solver *const *pl_solvers(void)
{
    static const pl_solver *const solvers[] = {
        &pl_tuned_solver, &pl_vendor_solver, &pl_bare_solver, &pl_cpu_solver, NULL,
    };
    return solvers;
}
