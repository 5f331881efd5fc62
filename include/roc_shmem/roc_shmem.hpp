// rocSHMEM's API as it was spelt before 2.0.
#ifndef SHMEMLAB_ROC_SHMEM_HPP
#define SHMEMLAB_ROC_SHMEM_HPP

#include <rocshmem/rocshmem_common.hpp>
#include <string>  // Programs count on getting it through rocSHMEM's header.

namespace rocshmem {

using roc_shmem_team_t = rocshmem_team_t;
using roc_shmem_team_config_t = rocshmem_team_config_t;
using roc_shmem_ctx_t = rocshmem_ctx_t;
using roc_shmem_cmps = rocshmem_cmps;
using roc_shmem_thread_ops = rocshmem_thread_ops;
using roc_shmem_team_configs = rocshmem_team_configs;
using ROC_SHMEM_STATUS = ROCSHMEM_STATUS;
using ROC_SHMEM_OP = ROCSHMEM_OP;
using ROC_SHMEM_SIGNAL_OPS = ROCSHMEM_SIGNAL_OPS;

// clang-format off
#define SHMEMLAB_OLD(NAME) const auto ROC_SHMEM##NAME = ROCSHMEM##NAME;
SHMEMLAB_OLD(_SUCCESS) SHMEMLAB_OLD(_ERROR)
SHMEMLAB_OLD(_SUM) SHMEMLAB_OLD(_MAX) SHMEMLAB_OLD(_MIN) SHMEMLAB_OLD(_PROD)
SHMEMLAB_OLD(_AND) SHMEMLAB_OLD(_OR) SHMEMLAB_OLD(_XOR) SHMEMLAB_OLD(_REPLACE)
SHMEMLAB_OLD(_SIGNAL_SET) SHMEMLAB_OLD(_SIGNAL_ADD)
SHMEMLAB_OLD(_CMP_EQ) SHMEMLAB_OLD(_CMP_NE) SHMEMLAB_OLD(_CMP_GT)
SHMEMLAB_OLD(_CMP_GE) SHMEMLAB_OLD(_CMP_LT) SHMEMLAB_OLD(_CMP_LE)
SHMEMLAB_OLD(_THREAD_SINGLE) SHMEMLAB_OLD(_THREAD_FUNNELED) SHMEMLAB_OLD(_THREAD_WG_FUNNELED)
SHMEMLAB_OLD(_THREAD_SERIALIZED) SHMEMLAB_OLD(_THREAD_MULTIPLE)
SHMEMLAB_OLD(_TEAM_DEFAULT_CONFIGS) SHMEMLAB_OLD(_TEAM_NUM_CONTEXTS)
SHMEMLAB_OLD(_REDUCE_MIN_WRKDATA_SIZE) SHMEMLAB_OLD(_ATA_MAX_WRKDATA_SIZE)
SHMEMLAB_OLD(_BARRIER_SYNC_SIZE) SHMEMLAB_OLD(_REDUCE_SYNC_SIZE) SHMEMLAB_OLD(_BCAST_SYNC_SIZE)
SHMEMLAB_OLD(_ALLTOALL_SYNC_SIZE) SHMEMLAB_OLD(_FCOLLECT_SYNC_SIZE) SHMEMLAB_OLD(_SYNC_VALUE)
SHMEMLAB_OLD(_CTX_ZERO) SHMEMLAB_OLD(_CTX_NOSTORE) SHMEMLAB_OLD(_CTX_SERIALIZED)
SHMEMLAB_OLD(_CTX_WG_PRIVATE) SHMEMLAB_OLD(_CTX_SHARED)
#undef SHMEMLAB_OLD

#if defined(__CUDA_ARCH__)
#define ROC_SHMEM_TEAM_INVALID ROCSHMEM_TEAM_INVALID
#define ROC_SHMEM_TEAM_WORLD ROCSHMEM_TEAM_WORLD
#define ROC_SHMEM_CTX_DEFAULT ROCSHMEM_CTX_DEFAULT
#else
// Spelt out, so that they hold their values before any constructor runs.
uint64_t* const ROC_SHMEM_TEAM_INVALID = nullptr;
uint64_t* const ROC_SHMEM_TEAM_WORLD = reinterpret_cast<rocshmem_team_t>(1);
const rocshmem_ctx_t ROC_SHMEM_CTX_DEFAULT = {reinterpret_cast<void*>(1),
                                              reinterpret_cast<void*>(1)};
#endif
// clang-format on

#if defined(__HIP__) || defined(__CUDACC__)
                                                                    __device__ inline uint64_t
    roc_shmem_timer() {
  return wall_clock64();
}
#endif

}  // namespace rocshmem

#define SHMEMLAB_ROC(NAME) roc_shmem##NAME
#define SHMEMLAB_ROC_FOR_HOST SHMEMLAB_ROC_INIT_ROWS SHMEMLAB_ROC_HOST_ROWS
#define SHMEMLAB_ROC_FOR_BOTH SHMEMLAB_ROC_EITHER_SIDE_ROWS SHMEMLAB_ROC_GROUP_CONTEXT_ROWS
#define SHMEMLAB_ROC_FOR_THREADS SHMEMLAB_ROC_THREAD_ROWS
#define SHMEMLAB_ROC_FOR_KERNELS SHMEMLAB_ROC_1_DEVICE_ROWS SHMEMLAB_ROC_2_DEVICE_ROWS
#include <shmemlab/api/rocshmem_functions.hpp>

// Wave and group transfers began as extensions.
#define SHMEMLAB_ROC(NAME) roc_shmemx##NAME
#define SHMEMLAB_ROC_FOR_HOST
#define SHMEMLAB_ROC_FOR_BOTH
#define SHMEMLAB_ROC_FOR_THREADS
#define SHMEMLAB_ROC_FOR_KERNELS SHMEMLAB_ROC_JOINT_TRANSFER_ROWS
#include <shmemlab/api/rocshmem_functions.hpp>

#endif
