// Work in the order of a HIP stream.
#pragma once

#include <functional>

#include "src/backend/checks.hpp"
#include "src/rules/calls.hpp"

namespace shmemlab {

/// An `_on_stream` call, as data that a kernel can take.
struct StreamWork {
  // clang-format off
  enum class Kind : std::uint8_t {
    quiet, barrier, sync, put, put_signal, get, signal_wait, alltoall, broadcast, reduce,
  };
  // clang-format on

  Kind kind = Kind::quiet;
  TeamHandle team = TeamHandle::world;
  Operands operands;
  SignalArguments signal;  ///< For a wait, `op` is the comparison.
  int peer = 0;            ///< The target or the root.
  ReduceOp op = ReduceOp::sum;
};

/// Makes the call as a kernel would, with the threads of `scope`.
template <class AnyCall>
SHMEMLAB_HOST_DEVICE void perform(const AnyCall& call, Scope scope, const StreamWork& work) {
  using Kind = StreamWork::Kind;
  constexpr ContextHandle context = ContextHandle::predefined;
  const Party party{scope, context, work.team};
  const Operands& data = work.operands;
  const Elements bytes{1, data.count};
  switch (work.kind) {
    case Kind::quiet: return quiet(call, context);
    case Kind::barrier: return static_cast<void>(barrier(call, party));
    case Kind::sync: return static_cast<void>(synchronize(call, party));
    case Kind::put:
      return put(call, scope, context, data.dest, data.source, bytes, work.peer, Completion::nbi);
    case Kind::put_signal:
      return put_signal(call, scope, context, data.dest, data.source, bytes, work.signal, work.peer,
                        Completion::nbi);
    case Kind::get:
      return get(call, scope, context, data.dest, data.source, bytes, work.peer,
                 Completion::blocking);
    case Kind::signal_wait:
      return static_cast<void>(
          signal_wait(call, {.variables = work.signal.address,
                             .comparison = comparison_from(call, work.signal.op),
                             .values = &work.signal.value}));
    case Kind::alltoall: return static_cast<void>(alltoall(call, party, data));
    case Kind::broadcast: return static_cast<void>(broadcast(call, party, data, work.peer));
    case Kind::reduce: return static_cast<void>(reduce(call, party, data, work.op));
  }
}

// The backend that a program links defines these. `stream` is a hipStream_t; a bad one is reported
// as a misuse of `call`.
namespace backend {

/// Returns at once. The work has landed when the stream goes on.
void submit(const Call& call, void* stream, const StreamWork& work);

/// Lets the kernels of a hipModule_t call the library. Returns false for a bad handle.
bool prepare_module(const Call& call, void* module);

/// Only where the CPU runs the streams. Returns at once. `work` runs on the stream's own task,
/// after the stream's earlier work, and may block.
void enqueue(const Call& call, void* stream, std::function<void()> work);

}  // namespace backend
}  // namespace shmemlab
