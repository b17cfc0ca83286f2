/* The calls of NVML that the monitor uses, with the library's own names and conventions. */
#include "tests/harness/mock_nvml.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { NOT_FOUND = 6, INSUFFICIENT_SIZE = 7 };

mock_gpu mock;

/* NOLINTBEGIN(readability-identifier-naming) */
int nvmlInit_v2(void)
{
    mock.sessions++;
    return 0;
}

int nvmlShutdown(void)
{
    mock.sessions--;
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, void **gpu)
{
    *gpu = &mock;
    return strcmp(bus_id, MOCK_BUS_ID) == 0 ? 0 : NOT_FOUND;
}

int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    snprintf(version, size, "1.2.3");
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(mock_gpu *gpu, unsigned long long *bits)
{
    *bits = gpu->reasons;
    gpu->reasons = gpu->later_reasons;
    return gpu->error;
}

int nvmlDeviceGetTotalEnergyConsumption(const mock_gpu *gpu, unsigned long long *millijoules)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *millijoules =
        (unsigned long long)(gpu->watts * (1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec));
    return gpu->error;
}

int nvmlDeviceGetComputeRunningProcesses_v3(mock_gpu *gpu, unsigned *count, const void *list)
{
    (void)list;
    *count = gpu->processes + gpu->leaving_processes;
    gpu->leaving_processes -= gpu->leaving_processes > 0;
    if (gpu->error)
        return gpu->error;
    return *count > 0 ? INSUFFICIENT_SIZE : 0;
}
/* NOLINTEND(readability-identifier-naming) */
