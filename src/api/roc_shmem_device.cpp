// Defines rocSHMEM's functions that only kernels call, spelt `roc_shmem_` and `roc_shmemx_`.

#include "src/api/rocshmem_table.hpp"

#define SHMEMLAB_ROC(NAME) roc_shmem##NAME

namespace rocshmem {

// NOLINTBEGIN: the signatures are rocSHMEM's, and the bodies come from the table.
#define SHMEMLAB_SIDE device
SHMEMLAB_ROC_1_DEVICE_ROWS
SHMEMLAB_ROC_2_DEVICE_ROWS
SHMEMLAB_ROC_GROUP_CONTEXT_ROWS
#undef SHMEMLAB_ROC
#define SHMEMLAB_ROC(NAME) roc_shmemx##NAME
SHMEMLAB_ROC_JOINT_TRANSFER_ROWS
// NOLINTEND

}  // namespace rocshmem
