// This process's part of the run's trace, from its first traced init to its exit. All processes
// write one file, in which each has a stream for its threads and one for its kernels.
#pragma once

#include <string_view>

#include "hw/trace/shared_trace.hpp"
#include "src/backend/backend.hpp"
#include "src/trace/recorder.hpp"

namespace shmemlab::hw::capture {

enum class Side : std::uint8_t { host, device };
inline constexpr std::uint32_t streams_a_process = 2;

/// Gives the variable that holds a place in a static segment.
using FindVariable = trace::Variable (*)(Symmetric);

/// Collective. Opens the trace if any PE is asked for one, and returns the job's serial number.
std::uint64_t join(Pe& pe, const Communicator& job, const Node& node, FindVariable find);

// These need Pe::traced. A failure to write ends the job.

/// The trace's time, for one of monotonic_time().
std::int64_t time_of(std::int64_t monotonic);
/// The actor's PE is filled in. Returns the number that end() takes.
std::uint64_t begin(Side side, std::int64_t time, trace::Actor actor, const Call& call,
                    const trace::Request& request, trace::Words list);
void end(Side side, std::int64_t time, std::uint64_t call, const trace::Outcome& outcome,
         trace::Words list);

// These do nothing without a trace.

[[nodiscard]] bool is_open();
/// A note of src/trace/notes.hpp.
void add_note(std::string_view note);
/// The same for a signal handler, which may fail to.
void try_add_note(std::string_view note) noexcept;
/// Leaves the file complete, as close() does, until the next call is recorded.
void suspend();
/// Call it when the process exits.
void close();
/// When the job is about to be aborted. A thread that then begins a call waits for that, so that no
/// other PE records the effect of a call that the trace lacks.
void freeze();

}  // namespace shmemlab::hw::capture
