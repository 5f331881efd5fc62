// Defines rocSHMEM's functions, spelt `roc_shmem_`.

#pragma GCC visibility push(default)
#include <roc_shmem/roc_shmem.hpp>
#pragma GCC visibility pop

#include "src/api/rocshmem_meanings.hpp"

#define SHMEMLAB_ROC(NAME) roc_shmem##NAME

namespace rocshmem {

using namespace shmemlab;
using namespace shmemlab::roc;

// NOLINTBEGIN: the signatures are rocSHMEM's, and the bodies come from the table.
SHMEMLAB_ROC_COMMON_ROWS
SHMEMLAB_ROC_HOST_ROWS
// NOLINTEND

}  // namespace rocshmem
