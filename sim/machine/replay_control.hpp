// What a replay may change in a run, beside the order of the calls themselves.
#pragma once

#include <optional>

#include "sim/network/transfer.hpp"
#include "src/trace/record.hpp"

namespace shmemlab::sim::tracing {

/// Each function is about the running task's present call. This base class changes nothing.
class ReplayControl {
 public:
  virtual ~ReplayControl() = default;

  /// Returns true if the replay keeps the transfer, to deliver it when the trace says.
  virtual bool holds(backend::Endpoint& /*endpoint*/, FunctionRef<void(Transfer&)> /*describe*/) {
    return false;
  }
  /// Delivers the endpoint's operations that the replay has held back.
  virtual void complete(const backend::Endpoint& /*endpoint*/) {}
  /// In an init: the PEs that the recorded run had on this PE's node, if the replay must have them.
  virtual std::optional<Triplet> recorded_node() { return std::nullopt; }
};

/// For a task that stands for a thread of a trace: who it is, and the site of its call.
struct ReplayThread {
  trace::Actor actor_in_trace;
  const void* site = nullptr;
};

}  // namespace shmemlab::sim::tracing
