// Defines rocSHMEM's functions on half and bfloat16 that the host calls.

#include "src/api/rocshmem_table.hpp"
#include "src/api/short_floats.hpp"

#define SHMEMLAB_ROC(NAME) rocshmem##NAME

namespace rocshmem {

// NOLINTBEGIN: the signatures are rocSHMEM's, and the bodies come from the table.
#define SHMEMLAB_SIDE either
SHMEMLAB_ROC_SHORT_FLOAT_COMMON_ROWS
#undef SHMEMLAB_SIDE
#define SHMEMLAB_SIDE host
SHMEMLAB_ROC_SHORT_FLOAT_HOST_ROWS
// NOLINTEND

}  // namespace rocshmem
