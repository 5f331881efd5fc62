// Defines rocSHMEM's functions that only kernels call, spelt `rocshmem_`.

#include "src/api/rocshmem_table.hpp"
#include "src/api/short_floats.hpp"

#define SHMEMLAB_ROC(NAME) rocshmem##NAME

namespace rocshmem {

// NOLINTBEGIN: the signatures are rocSHMEM's, and the bodies come from the table.
#define SHMEMLAB_SIDE device
SHMEMLAB_ROC_2_DEVICE_ROWS
SHMEMLAB_ROC_GROUP_CONTEXT_ROWS
SHMEMLAB_ROC_3_DEVICE_ROWS
SHMEMLAB_ROC_SHORT_FLOAT_DEVICE_ROWS
// NOLINTEND

}  // namespace rocshmem
