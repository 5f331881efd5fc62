// rocSHMEM's API, in the spellings of 2.0 and 3.x. <shmemlab/api/rocshmem.hpp> and
// <shmemlab/api/rocshmem_device.hpp> list the functions.
#ifndef SHMEMLAB_ROCSHMEM_HPP
#define SHMEMLAB_ROCSHMEM_HPP

#include <rocshmem/rocshmem_common.hpp>
#include <string>  // Programs count on getting it through rocSHMEM's header.

namespace rocshmem {
constexpr char VERSION[] = ROCSHMEM_VERSION;
}

#define SHMEMLAB_ROC(NAME) rocshmem##NAME
#define SHMEMLAB_ROC_FOR_HOST \
  SHMEMLAB_ROC_INIT_ROWS SHMEMLAB_ROC_HOST_ROWS SHMEMLAB_ROC_STREAM_ROWS \
      SHMEMLAB_ROC_SHORT_FLOAT_HOST_ROWS
#define SHMEMLAB_ROC_FOR_BOTH \
  SHMEMLAB_ROC_EITHER_SIDE_ROWS SHMEMLAB_ROC_SHORT_FLOAT_EITHER_SIDE_ROWS \
      SHMEMLAB_ROC_GROUP_CONTEXT_ROWS
#define SHMEMLAB_ROC_FOR_THREADS SHMEMLAB_ROC_THREAD_ROWS SHMEMLAB_ROC_SHORT_FLOAT_THREAD_ROWS
#define SHMEMLAB_ROC_FOR_KERNELS \
  SHMEMLAB_ROC_2_DEVICE_ROWS SHMEMLAB_ROC_3_DEVICE_ROWS SHMEMLAB_ROC_SHORT_FLOAT_DEVICE_ROWS
#include <shmemlab/api/rocshmem_functions.hpp>

#if defined(__HIP__) || defined(__CUDACC__)
#include <shmemlab/api/rocshmem_templates.hpp>
#endif

#endif
