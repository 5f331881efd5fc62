// The calls that only kernels make, for a backend whose kernels call as the host does.

#include "src/api/device_rules.hpp"
#include "src/core/host_side.hpp"

namespace shmemlab::roc {

SHMEMLAB_INSTANTIATE_DEVICE_CALLS(Call)

}  // namespace shmemlab::roc
