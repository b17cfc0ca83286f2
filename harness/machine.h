/* The machine, the libraries and the build, as a record's context describes them. */
#ifndef PL_HARNESS_MACHINE_H
#define PL_HARNESS_MACHINE_H

#include "common/error.h"
#include "solvers/device/device.h"

#include <jansson.h>

const char *pl_version(void);

/* Reads "cuda", "cuda:N" or "cpu"; NULL means "cuda". Touches no device. */
bool pl_parse_device(const char *device, pl_memory *memory, int *index, pl_error *error);

/* Makes that device current. Without a usable GPU, the error is the machine's. */
bool pl_select_device(const char *device, pl_memory *memory, pl_device_info *info, pl_error *error);

/* Selects the device and describes it, the host, the libraries and the build. */
json_t *pl_describe_machine(const char *device, pl_error *error);

/* Measures the current device's bandwidth and arithmetic rates, if it has a way to. */
json_t *pl_describe_limits(pl_memory memory);

#endif
