// Defines rocSHMEM's functions that the host calls, spelt `roc_shmem_`.

#include "src/api/rocshmem_table.hpp"

#define SHMEMLAB_ROC(NAME) roc_shmem##NAME

namespace rocshmem {

// NOLINTBEGIN: the signatures are rocSHMEM's, and the bodies come from the table.
#define SHMEMLAB_SIDE either
SHMEMLAB_ROC_COMMON_ROWS
#undef SHMEMLAB_SIDE
#define SHMEMLAB_SIDE host
SHMEMLAB_ROC_HOST_ROWS
// NOLINTEND

}  // namespace rocshmem
