/* Loads NVML and reads the GPU's state from it. */
#include "harness/monitor.h"

#include "common/memory.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

/* From nvml.h, which may be absent. The slowdown bits are hardware (0x08), thermal (0x20, 0x40)
 * and the power brake (0x80). */
enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7, POWER_CAP = 0x04, SLOWDOWN = 0xE8 };

struct pl_monitor {
    void *gpu;
    char driver[80];
    int (*shut_down)(void);
    int (*reasons)(void *gpu, unsigned long long *bits);
    int (*energy)(void *gpu, unsigned long long *millijoules);
    int (*processes)(void *gpu, unsigned *count, void *list);
};

#define FIND(library, function, name) (*(void **)&(function) = dlsym(library, name))

pl_monitor *pl_monitor_open(const char *bus_id)
{
    /* It stays loaded, since the CUDA driver may share it. */
    void *library = *bus_id ? dlopen("libnvidia-ml.so.1", RTLD_NOW) : NULL;
    pl_monitor found = {0};
    int (*start)(void);
    int (*find_gpu)(const char *bus_id, void **gpu);
    int (*read_driver)(char *version, unsigned size);
    if (!library || !FIND(library, start, "nvmlInit_v2") ||
        !FIND(library, found.shut_down, "nvmlShutdown") ||
        !FIND(library, find_gpu, "nvmlDeviceGetHandleByPciBusId_v2") ||
        !FIND(library, read_driver, "nvmlSystemGetDriverVersion") ||
        !FIND(library, found.reasons, "nvmlDeviceGetCurrentClocksThrottleReasons") ||
        !FIND(library, found.energy, "nvmlDeviceGetTotalEnergyConsumption") ||
        !FIND(library, found.processes, "nvmlDeviceGetComputeRunningProcesses_v3") ||
        start() != NVML_SUCCESS)
        return NULL;
    if (find_gpu(bus_id, &found.gpu) != NVML_SUCCESS ||
        read_driver(found.driver, sizeof found.driver) != NVML_SUCCESS) {
        found.shut_down();
        return NULL;
    }
    return pl_duplicate(&found, 1, sizeof found);
}

void pl_monitor_close(pl_monitor *monitor)
{
    if (monitor)
        monitor->shut_down();
    free(monitor);
}

pl_gpu_state pl_monitor_state(const pl_monitor *monitor)
{
    unsigned long long bits = 0;
    unsigned count = 0;
    if (monitor && monitor->reasons(monitor->gpu, &bits) != NVML_SUCCESS)
        bits = 0;
    /* Counted, not matched by number: in a container, process numbers are not the driver's. */
    if (monitor && monitor->processes(monitor->gpu, &count, NULL) != NVML_INSUFFICIENT_SIZE)
        count = 0;
    return (pl_gpu_state){(bits & SLOWDOWN) != 0, (bits & POWER_CAP) != 0, (int)count};
}

double pl_monitor_joules(const pl_monitor *monitor)
{
    unsigned long long millijoules;
    if (!monitor || monitor->energy(monitor->gpu, &millijoules) != NVML_SUCCESS)
        return NAN;
    return 1e-3 * (double)millijoules;
}

const char *pl_monitor_driver(const pl_monitor *monitor)
{
    return monitor ? monitor->driver : "";
}
