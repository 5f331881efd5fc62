// Defines rocSHMEM's functions on half and bfloat16.

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include "src/api/rocshmem_rows.hpp"

template <>
consteval shmemlab::Scalar shmemlab::scalar_of<__half>() {
  return Scalar::float16;
}

template <>
consteval shmemlab::Scalar shmemlab::scalar_of<__hip_bfloat16>() {
  return Scalar::bfloat16;
}

#define SHMEMLAB_ROC(NAME) rocshmem##NAME

namespace rocshmem {

// NOLINTBEGIN: the signatures are rocSHMEM's, and the bodies come from the table.
#define SHMEMLAB_SIDE either
SHMEMLAB_ROC_SHORT_FLOAT_COMMON_ROWS
#undef SHMEMLAB_SIDE
#define SHMEMLAB_SIDE host
SHMEMLAB_ROC_SHORT_FLOAT_HOST_ROWS
#undef SHMEMLAB_SIDE
#define SHMEMLAB_SIDE device
SHMEMLAB_ROC_SHORT_FLOAT_DEVICE_ROWS
// NOLINTEND

}  // namespace rocshmem
