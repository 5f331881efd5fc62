// The calls of waves and work-groups, for a backend whose kernels call as the host does.

#include "src/core/host_side.hpp"
#include "src/rules/instances.hpp"

namespace shmemlab {

SHMEMLAB_INSTANTIATE_GROUP_CALLS(Call)

}  // namespace shmemlab
