// Allocation in stream order.
#pragma once

namespace shmemlab::sim::hip {

/// For the end of the host's wait: each pool gives back what it holds beyond its release threshold.
void trim_pools();

}  // namespace shmemlab::sim::hip
