// Declares rocSHMEM's functions in one spelling: SHMEMLAB_ROC(_init) is the name of init. It is
// included once for each spelling, so it has no include guard.
#include <shmemlab/api/rocshmem.hpp>

namespace rocshmem {

#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) SHMEMLAB_CALLER R SHMEMLAB_ROC(N##OP) PARAMS;
#define SHMEMLAB_CTX_FN(R, N, OP, PARAMS, ...) \
  SHMEMLAB_CALLER R SHMEMLAB_ROC(N##OP) PARAMS; \
  SHMEMLAB_CALLER R SHMEMLAB_ROC(_ctx##N##OP)(rocshmem_ctx_t ctx, SHMEMLAB_UNPAREN PARAMS);

#define SHMEMLAB_CALLER __host__ __device__
SHMEMLAB_ROC_COMMON_ROWS
#undef SHMEMLAB_CALLER

#define SHMEMLAB_CALLER __host__
SHMEMLAB_ROC_HOST_ROWS
#undef SHMEMLAB_CALLER

#undef SHMEMLAB_FN
#undef SHMEMLAB_CTX_FN

}  // namespace rocshmem
