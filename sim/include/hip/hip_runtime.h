/* The HIP runtime and, in a HIP source, the kernel language. */
#ifndef SHMEMLAB_HIP_RUNTIME_H
#define SHMEMLAB_HIP_RUNTIME_H

#include <assert.h>
#include <hip/hip_common.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>
#include <hip/library_types.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Programs lean on what HIP's own header includes. */
#ifdef __cplusplus
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <iosfwd>
#include <tuple>
#ifndef SHMEMLAB_LEAN_HEADERS
#include <thread>
#endif
#else
#include <math.h>
#endif

#if defined(__HIP__)
#include <shmemlab/hip/amdgcn.hpp>
#include <shmemlab/hip/atomics.hpp>
#include <shmemlab/hip/barriers.hpp>
#include <shmemlab/hip/clocks.hpp>
#include <shmemlab/hip/grid.hpp>
#include <shmemlab/hip/integers.hpp>
#include <shmemlab/hip/memory.hpp>
#include <shmemlab/hip/mixed_dot.hpp>
#include <shmemlab/hip/wave.hpp>
#endif

#endif
