/* The HIP runtime and, in a HIP source, the kernel language. */
#ifndef SHMEMLAB_HIP_RUNTIME_H
#define SHMEMLAB_HIP_RUNTIME_H

#include <assert.h>
#include <hip/hip_common.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<hip/hip_runtime_api.h>)
#include <hip/hip_runtime_api.h>
#else
typedef struct ihipModule_t* hipModule_t;
typedef struct ihipStream_t* hipStream_t;
#endif

#if defined(__HIP__)
#include <shmemlab/hip/atomics.hpp>
#include <shmemlab/hip/barriers.hpp>
#include <shmemlab/hip/grid.hpp>
#endif

#endif
