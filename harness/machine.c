/* Gathers the facts for a record's context. */
#include "harness/machine.h"

#include "build_info.inc"
#include "common/json.h"
#include "common/memory.h"
#include "harness/late_libraries.h"
#include "harness/monitor.h"
#include "reference/reference.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Variables that change results or speed. A name that ends in '_' is a prefix. None holds a path.
 */
static const char *const relevant_variables[] = {
    "OMP_",
    "GOMP_",
    "OPENBLAS_",
    "GOTO_NUM_THREADS",
    "CUBLAS_EMULATE_",
    "CUBLAS_EMULATION_",
    "CUBLAS_WORKSPACE_CONFIG",
    "NVIDIA_TF32_OVERRIDE",
    "CUDA_MODULE_LOADING",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_DEVICE_MAX_CONNECTIONS",
};

const char *pl_version(void)
{
    return PL_BUILD_VERSION;
}

bool pl_parse_device(const char *device, pl_memory *memory, int *index, pl_error *error)
{
    *index = 0;
    *memory = device && strcmp(device, "cpu") == 0 ? PL_HOST_MEMORY : PL_DEVICE_MEMORY;
    if (!device || *memory == PL_HOST_MEMORY || strcmp(device, "cuda") == 0)
        return true;
    const char *number = strncmp(device, "cuda:", 5) == 0 ? device + 5 : "";
    size_t digits = strspn(number, "0123456789");
    if (digits == 0 || digits > 4 || number[digits])
        return pl_raise(error, PL_EXIT_USAGE, "--device: '%s' is not cuda, cuda:N or cpu", device);
    *index = (int)strtol(number, NULL, 10);
    return true;
}

static bool open_device(pl_memory memory, int index, pl_device_info *info, pl_error *error)
{
    const pl_device *table = pl_device_for(memory);
    if (!table)
        return pl_raise(error, PL_EXIT_MACHINE, "this build has no CUDA");
    if (memory == PL_DEVICE_MEMORY && !pl_load_late_libraries(error))
        return false;
    return table->select(index, info) == PL_OK ||
           pl_raise(error, PL_EXIT_MACHINE, "%s", table->last_error());
}

bool pl_select_device(const char *device, pl_memory *memory, pl_device_info *info, pl_error *error)
{
    int index;
    if (!pl_parse_device(device, memory, &index, error))
        return false;
    *info = (pl_device_info){0};
    if (open_device(*memory, index, info, error))
        return true;
    pl_error cause = *error;
    return pl_raise(error, PL_EXIT_MACHINE, "no usable GPU: %s; --device cpu runs the CPU solver",
                    cause.message);
}

static json_t *describe_device(pl_memory memory, const pl_device_info *info)
{
    return json_pack("{sssosssisIsIsisi}", "kind", memory == PL_HOST_MEMORY ? "cpu" : "cuda",
                     "name", pl_json_text(info->name), "architecture", info->architecture,
                     "processors", info->processors, "memory_bytes", (json_int_t)info->memory_bytes,
                     "cache_bytes", (json_int_t)info->cache_bytes, "clock_mhz", info->clock_mhz,
                     "memory_clock_mhz", info->memory_clock_mhz);
}

static json_t *describe_host(int blas_threads)
{
    pl_device_info cpu = {0};
    pl_host_device.select(0, &cpu);
    struct utsname system;
    uname(&system);
    return json_pack("{sosisisiss++}", "cpu", pl_json_text(cpu.name), "cores", omp_get_num_procs(),
                     "threads", omp_get_max_threads(), "blas_threads", blas_threads, "system",
                     system.sysname, " ", system.release);
}

static json_t *describe_libraries(const pl_device_info *info, const pl_reference_info *reference)
{
    json_t *libraries =
        json_pack("{ssssssss}", "cholmod", reference->cholmod, "lapack", reference->lapack, "blas",
                  reference->blas, "benchmark", PL_BUILD_BENCHMARK);
    for (int i = 0; i < PL_MAX_LIBRARIES && info->libraries[i].name; i++)
        json_object_set_new(libraries, info->libraries[i].name,
                            json_string(info->libraries[i].version));
    pl_monitor *monitor = pl_monitor_open(info->bus_id);
    if (monitor)
        json_object_set_new(libraries, "driver", pl_json_text(pl_monitor_driver(monitor)));
    pl_monitor_close(monitor);
    return libraries;
}

static bool is_relevant(const char *setting)
{
    for (int i = 0; i < PL_COUNT(relevant_variables); i++) {
        const char *name = relevant_variables[i];
        size_t length = strlen(name);
        if (strncmp(setting, name, length) == 0 &&
            (name[length - 1] == '_' || setting[length] == '='))
            return true;
    }
    return false;
}

static json_t *describe_environment(void)
{
    json_t *variables = json_object();
    for (char **setting = environ; *setting; setting++) {
        const char *equals = strchr(*setting, '=');
        if (equals && is_relevant(*setting) && !strchr(equals, '/'))
            json_object_setn_new(variables, *setting, equals - *setting, pl_json_text(equals + 1));
    }
    return variables;
}

json_t *pl_describe_machine(const char *device, pl_error *error)
{
    pl_memory memory;
    pl_device_info info;
    if (!pl_select_device(device, &memory, &info, error))
        return NULL;
    pl_reference_info reference = pl_reference_describe();
    json_t *machine =
        json_pack("{sssssbss}", "version", PL_BUILD_VERSION, "commit", PL_BUILD_COMMIT, "dirty",
                  PL_BUILD_DIRTY, "solvers_hash", PL_BUILD_SOLVERS_HASH);
    json_object_set_new(machine, "device", describe_device(memory, &info));
    json_object_set_new(machine, "host", describe_host(reference.blas_threads));
    json_object_set_new(machine, "libraries", describe_libraries(&info, &reference));
    json_object_set_new(machine, "build",
                        json_pack("{ssssssss}", "compiler", PL_BUILD_COMPILER, "type",
                                  PL_BUILD_TYPE, "flags", PL_BUILD_FLAGS, "cuda_architectures",
                                  PL_BUILD_ARCHITECTURES));
    json_object_set_new(machine, "environment", describe_environment());
    return machine;
}

json_t *pl_describe_limits(pl_memory memory)
{
    const pl_device *device = pl_device_for(memory);
    pl_device_limits limits;
    if (!device->measure_limits || device->measure_limits(&limits) != PL_OK)
        return json_object();
    return json_pack("{sososo}", "bandwidth", pl_json_number(limits.bandwidth), "flops_f64",
                     pl_json_number(limits.flops_f64), "flops_f32",
                     pl_json_number(limits.flops_f32));
}
