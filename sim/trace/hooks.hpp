// Traces, as the rest of the emulator starts, feeds and ends them. A run may record one, repeat
// one, or both. Recording never changes the schedule.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/runtime/scheduler.hpp"
#include "src/trace/record.hpp"

namespace shmemlab::sim {
class Transfer;
}

namespace shmemlab::sim::tracing {

/// A call that has not ended, or whose operation is still in flight.
enum class CallId : std::uint32_t { none };

/// Unless it says otherwise, a function may be called only if this is set.
inline constinit bool active = false;

/// Before the first PE runs, in any run. Throws UsageError.
void start();
/// After the scheduler has stopped, in any run. It ends the job if a replay has its own last word.
void review(Scheduler::Outcome outcome);

// These do nothing if no trace is being recorded.
void note_report(std::string_view text);
void conclude(int status);

// The running task's operation.

/// Returns false unless a replay has kept the transfer, to land it when it is due.
bool holds(backend::Endpoint& endpoint, FunctionRef<void(Transfer&)> describe);
/// For Transfer::trace_as().
CallId sending();
/// A blocking read or a wait has its values. `old` is an atomic's.
void took_effect(std::uint64_t old = 0);
/// Lands what a replay holds of the endpoint's.
void complete(const backend::Endpoint& endpoint);
/// The PEs that the recorded run had on the running PE's node, if a replay must have them.
std::optional<Triplet> recorded_node();

/// `old` is what an atomic found, and `dest` where the data went.
void delivered(CallId call, std::uint64_t old, const void* dest);

/// For a task that stands for a thread of a trace: who it is, and the site of its call.
struct ReplayThread {
  trace::Actor actor_in_trace;
  const void* site = nullptr;
};

}  // namespace shmemlab::sim::tracing
