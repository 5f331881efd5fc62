/* HIP's host API, for C and C++. docs/hip-runtime.md says how the emulator behaves. */
#ifndef SHMEMLAB_HIP_RUNTIME_API_H
#define SHMEMLAB_HIP_RUNTIME_API_H

#include <hip/channel_descriptor.h>
#include <hip/driver_types.h>
#include <hip/hip_common.h>
#include <hip/hip_version.h>
#include <limits.h>
#include <shmemlab/hip_api/device.h>
#include <shmemlab/hip_api/errors.h>
#include <shmemlab/hip_api/graph_types.h>
#include <shmemlab/hip_api/per_thread.h>
#include <shmemlab/hip_api/types.h>
#include <shmemlab/hip_api/unsupported_types.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#define SHMEMLAB_HIP_OR(VALUE) = VALUE
extern "C" {
#else
#define SHMEMLAB_HIP_OR(VALUE)
#endif
#pragma GCC visibility push(default)

#include <shmemlab/hip_api/provided.h>
#include <shmemlab/hip_api/provided_graphs.h>

#define SHMEMLAB_HIP_ROW(NAME, PARAMETERS) hipError_t NAME PARAMETERS;
#include <shmemlab/hip_api/unsupported.h>
#undef SHMEMLAB_HIP_ROW

#pragma GCC visibility pop
#ifdef __cplusplus
}

extern "C++" {
#include <shmemlab/hip_api/overloads.hpp>
}
#endif

#endif
