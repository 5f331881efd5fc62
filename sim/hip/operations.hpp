// The work that a graph's node can hold, as data that has been checked.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "sim/hip/transfers.hpp"

namespace shmemlab::sim::hip {

struct Graph;
struct GraphMemory;

namespace op {

struct Empty {};

struct Kernel {
  gpu::Launch launch;
  const void* function = nullptr;  ///< As the program named it.
  /// If it was captured in a stream of another device than the capture's first.
  std::optional<int> device;
  // The program can read these back. They change nothing else.
  int priority = 0;
  hipAccessPolicyWindow window{};
};

/// One of rocSHMEM's `_on_stream` calls, which is a kernel on a card.
struct LibraryCall {
  std::function<void()> work;
};

struct Copy {
  Rows to;
  Rows from;
  hipExtent box{};
  hipMemcpyKind kind = hipMemcpyDefault;
  std::optional<hipMemcpy3DParms> parameters;  ///< If the program gave it in this form.
};

struct Fill {
  Rows to;
  Pattern pattern;
  hipExtent box{};
};

struct Host {
  hipHostNodeParams function{};
};

/// Waits for words of memory, and writes of them.
struct Batch {
  std::vector<hipStreamBatchMemOpParams> steps;
  hipCtx_t context = nullptr;  ///< The program can read it back.
};

struct Child {
  std::shared_ptr<Graph> graph;
};

struct Record {
  hipEvent_t event = nullptr;
};

struct Wait {
  hipEvent_t event = nullptr;
};

struct Allocate {
  std::shared_ptr<GraphMemory> memory;
};

struct Free {
  std::shared_ptr<GraphMemory> memory;
};

}  // namespace op

using Operation = std::variant<op::Empty, op::Kernel, op::LibraryCall, op::Copy, op::Fill, op::Host,
                               op::Child, op::Record, op::Wait, op::Allocate, op::Free, op::Batch>;

hipGraphNodeType type_of(const Operation& operation);

/// What a stream does to carry the operation out. Null if there is nothing to do but to keep order.
std::function<void()> action_of(const Call& call, Operation operation);

}  // namespace shmemlab::sim::hip
