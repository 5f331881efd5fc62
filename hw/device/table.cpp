// Defines rocSHMEM's rows as calls of the device library. The functions only forward, and are apart
// from their implementations so that they compile quickly; link-time optimisation joins them on a
// GPU.

// A GPU compiler's host pass must not define them: the host has its own of the same names.
#include "src/support/host_device.hpp"
#if defined(SHMEMLAB_ON_GPU) || !(defined(__HIP__) || defined(__CUDACC__))

#include "hw/device/library.hpp"
#include "src/api/rocshmem_expansion.hpp"
#include "src/api/short_floats.hpp"

#if defined(__HIP__) || defined(__CUDACC__)
#define SHMEMLAB_ROW_NAMESPACE rocshmem
#define SHMEMLAB_ROW_LINKAGE __device__
#else
#define SHMEMLAB_ROW_NAMESPACE rocshmem::inline on_device
#define SHMEMLAB_ROW_LINKAGE [[gnu::visibility("default")]]
#endif

#pragma GCC diagnostic ignored "-Wunused-parameter"

namespace rocshmem {
using namespace shmemlab;
using namespace shmemlab::roc;
}  // namespace rocshmem

#define SHMEMLAB_ROC_DEFINE(R, NAME, PARAMS, PROLOGUE, ...) \
  SHMEMLAB_ROW_LINKAGE R NAME PARAMS { \
    [[maybe_unused]] const shmemlab::device::Call call{__func__, SHMEMLAB_CALL_SITE}; \
    PROLOGUE; \
    return static_cast<R>(__VA_ARGS__); \
  }

#define SHMEMLAB_ROC(NAME) rocshmem##NAME

namespace SHMEMLAB_ROW_NAMESPACE {

// NOLINTBEGIN: the signatures are rocSHMEM's, and the bodies come from the table.
SHMEMLAB_ROC_COMMON_ROWS
SHMEMLAB_ROC_SHORT_FLOAT_COMMON_ROWS
SHMEMLAB_ROC_2_DEVICE_ROWS
SHMEMLAB_ROC_GROUP_CONTEXT_ROWS
SHMEMLAB_ROC_3_DEVICE_ROWS
SHMEMLAB_ROC_SHORT_FLOAT_DEVICE_ROWS

#undef SHMEMLAB_ROC
#define SHMEMLAB_ROC(NAME) roc_shmem##NAME
SHMEMLAB_ROC_COMMON_ROWS
SHMEMLAB_ROC_1_DEVICE_ROWS
SHMEMLAB_ROC_2_DEVICE_ROWS
SHMEMLAB_ROC_GROUP_CONTEXT_ROWS

#undef SHMEMLAB_ROC
#define SHMEMLAB_ROC(NAME) roc_shmemx##NAME
SHMEMLAB_ROC_JOINT_TRANSFER_ROWS
// NOLINTEND

}  // namespace SHMEMLAB_ROW_NAMESPACE

#endif
