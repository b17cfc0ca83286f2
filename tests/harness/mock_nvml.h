/* A stand-in for NVIDIA's management library, whose answers a test sets. */
#ifndef PL_TESTS_HARNESS_MOCK_NVML_H
#define PL_TESTS_HARNESS_MOCK_NVML_H

#define MOCK_BUS_ID "0000:01:00.0"

typedef struct mock_gpu {
    unsigned long long reasons;
    unsigned long long later_reasons; /* take their place after one reading */
    unsigned processes;
    unsigned leaving_processes; /* one of these goes with each reading */
    int error;                  /* what every query returns, unless 0 */
    int sessions;
    double watts;
} mock_gpu;

extern mock_gpu mock;

#endif
