/* What NVML says of the GPU while it is being timed. The library is loaded at run time; without it,
 * or on the CPU, nothing is known and nothing is reported. */
#ifndef PL_HARNESS_MONITOR_H
#define PL_HARNESS_MONITOR_H

#include <stdbool.h>

typedef struct pl_monitor pl_monitor;

typedef struct pl_gpu_state {
    bool slowed;       /* by heat or by the hardware: times say nothing about the code */
    bool power_capped; /* the normal state of a small card under load */
    int processes;     /* that compute on the GPU, this one included; 0 if not known */
} pl_gpu_state;

/* NULL if the device cannot be monitored. The other functions accept that. */
pl_monitor *pl_monitor_open(const char *bus_id);
void pl_monitor_close(pl_monitor *monitor);

pl_gpu_state pl_monitor_state(const pl_monitor *monitor);

/* The energy used since the driver loaded, or NaN. It rises in steps, up to 0.1 s apart. */
double pl_monitor_joules(const pl_monitor *monitor);

/* Such as "580.95.05", or empty. */
const char *pl_monitor_driver(const pl_monitor *monitor);

#endif
