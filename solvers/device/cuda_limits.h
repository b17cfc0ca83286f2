/* The CUDA device table's measure_limits. */
#ifndef PL_SOLVERS_CUDA_LIMITS_H
#define PL_SOLVERS_CUDA_LIMITS_H

#include "solvers/device/device.h"

pl_status pl_cuda_measure_limits(pl_device_limits *limits);

#endif
