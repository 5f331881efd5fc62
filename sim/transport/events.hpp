// The events of the core's calls that are no one-sided operations; see sim/engine/events.hpp.
#pragma once

#include <cstdint>

#include "sim/network/events.hpp"
#include "src/backend/event.hpp"

namespace shmemlab::sim::events {

/// The core has validated a call. It reports that only for a PE that logs its calls.
struct CallMade {
  const Call& call;
  const Event& what;
};
/// A lock, a wait, a collective or the making of a context has reached a later stage.
struct CallProgressed {
  const Call& call;
  const Event& what;
};
/// A collective's algorithm loads or stores memory of its own PE.
struct AlgorithmAccessed {
  const Call& call;
  const void* memory;
  std::size_t bytes;
  bool writes;
};

/// A kernel has ended, and has left its operations on one of the device's endpoints in flight.
struct KernelLeftOperations {
  const backend::Endpoint& endpoint;
};
/// The host has completed what ended kernels have left on the endpoint.
struct KernelOperationsCompleted {
  const backend::Endpoint& endpoint;
};

}  // namespace shmemlab::sim::events
