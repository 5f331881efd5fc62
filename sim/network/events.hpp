// The events of one-sided operations; see sim/engine/events.hpp.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/network/memory.hpp"
#include "src/backend/transport.hpp"

namespace shmemlab::sim::events {

/// The subscribers' numbers for an operation. They set them when it is issued, and get them back
/// when it takes effect. Zero says that the subscriber does not follow the operation.
struct Tags {
  std::uint32_t checked = 0;
  std::uint32_t traced = 0;
};

/// What the three events of an issued operation have in common.
struct Issued {
  const Call& call;
  const backend::Endpoint& endpoint;
  Memory remote;
  Tags& tags;
};
struct PutIssued : Issued {
  const void* source;
  const Shape& shape;
  Completion completion;
  Memory signal_word;
  const Atomic* signal;  ///< Null if no signal follows the data.
};
struct GetIssued : Issued {
  const void* dest;
  const Shape& shape;
  Completion completion;
};
struct AtomicIssued : Issued {
  const Atomic& atomic;
  bool posted;          ///< It stays in flight. Otherwise it takes effect before the call returns.
  const void* fetched;  ///< Where a posted one leaves the old value, or null.
};

/// An atomic or a signal has taken effect. There may be no running task, as for the next.
struct AtomicApplied {
  Tags tags;
  const Atomic& atomic;
  std::uint64_t old;
};
/// All of an operation that was in flight has reached its target.
struct Delivered {
  Tags tags;
  std::uint64_t old;  ///< What its atomic found.
  const void* dest;   ///< Where its data went.
};
/// A blocking get, a blocking atomic or a wait has its values.
struct ValuesRead {
  std::uint64_t old = 0;  ///< What an atomic found.
};

/// Without a target, these two are for all PEs.
struct Fenced {
  const backend::Endpoint& endpoint;
  std::optional<WorldPe> target;
};
struct Quieted {
  const backend::Endpoint& endpoint;
  std::optional<WorldPe> target;
};

struct EndpointOpened {
  backend::Endpoint& endpoint;
};
struct EndpointClosed {
  const backend::Endpoint& endpoint;
};

}  // namespace shmemlab::sim::events
