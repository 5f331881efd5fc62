// Declares one spelling of rocSHMEM's functions, so it has no include guard. The includer defines:
//   SHMEMLAB_ROC(NAME)         the spelling: SHMEMLAB_ROC(_init) is the name of init
//   SHMEMLAB_ROC_FOR_HOST      rows that only the host calls
//   SHMEMLAB_ROC_FOR_BOTH      rows that hosts and kernels call
//   SHMEMLAB_ROC_FOR_THREADS   rows for kernels, and with SHMEMLAB_HOST_EXTENSIONS for the host too
//   SHMEMLAB_ROC_FOR_KERNELS   rows that only a HIP source needs
#include <shmemlab/api/rocshmem_device.hpp>

namespace rocshmem {

#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) \
  SHMEMLAB_OWN_SITE SHMEMLAB_CALLER R SHMEMLAB_ROC(N##OP) PARAMS;
#define SHMEMLAB_CTX_FN(R, N, OP, PARAMS, ...) \
  SHMEMLAB_OWN_SITE SHMEMLAB_CALLER R SHMEMLAB_ROC(N##OP) PARAMS; \
  SHMEMLAB_OWN_SITE SHMEMLAB_CALLER R SHMEMLAB_ROC(_ctx##N##OP)(rocshmem_ctx_t ctx, \
                                                                SHMEMLAB_UNPAREN PARAMS);

#define SHMEMLAB_CALLER
SHMEMLAB_ROC_FOR_HOST
#undef SHMEMLAB_CALLER

// The mpi backend has the device library in the same process image as the host's.
#if defined(SHMEMLAB_BACKEND_MPI) && defined(__HIP_DEVICE_COMPILE__)
inline namespace on_device {
#endif

#define SHMEMLAB_CALLER __host__ __device__
SHMEMLAB_ROC_FOR_BOTH
#if defined(SHMEMLAB_HOST_EXTENSIONS)
SHMEMLAB_ROC_FOR_THREADS
#endif
#undef SHMEMLAB_CALLER

#if defined(__HIP__) || defined(__CUDACC__)
#define SHMEMLAB_CALLER __device__
SHMEMLAB_ROC_FOR_KERNELS
#if !defined(SHMEMLAB_HOST_EXTENSIONS)
SHMEMLAB_ROC_FOR_THREADS
#endif
#undef SHMEMLAB_CALLER
#endif

#if defined(SHMEMLAB_BACKEND_MPI) && defined(__HIP_DEVICE_COMPILE__)
}  // namespace on_device
#endif

#undef SHMEMLAB_FN
#undef SHMEMLAB_CTX_FN
#undef SHMEMLAB_ROC
#undef SHMEMLAB_ROC_FOR_HOST
#undef SHMEMLAB_ROC_FOR_BOTH
#undef SHMEMLAB_ROC_FOR_THREADS
#undef SHMEMLAB_ROC_FOR_KERNELS

}  // namespace rocshmem
