// Defines rocSHMEM's functions, spelt `rocshmem_`.

#pragma GCC visibility push(default)
#include <rocshmem/rocshmem.hpp>
#pragma GCC visibility pop

#include "src/api/rocshmem_meanings.hpp"

#define SHMEMLAB_ROC(NAME) rocshmem##NAME

namespace rocshmem {

using namespace shmemlab;
using namespace shmemlab::roc;

// NOLINTBEGIN: the signatures are rocSHMEM's, and the bodies come from the table.
SHMEMLAB_ROC_COMMON_ROWS
SHMEMLAB_ROC_HOST_ROWS
// NOLINTEND

}  // namespace rocshmem
