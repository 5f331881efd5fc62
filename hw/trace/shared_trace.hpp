// How the processes of a run agree on one trace file, and on its clock.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hw/process/node.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::hw {

/// In nanoseconds. All processes of a machine have the same.
std::int64_t monotonic_time();

struct SharedTrace {
  std::string path;
  /// The calendar's time at which it was created, in nanoseconds. The trace's times count from
  /// then.
  std::uint64_t identity = 0;
  std::int64_t origin = 0;  ///< That moment, as monotonic_time() has it here.
  bool keeps_payloads = false;
};

/// The words with which this process was started.
std::vector<std::string> command_line();

/// For a process that is about to start MPI. Jobs on parts of the run cannot talk to each other, so
/// each takes a file that it finds after this to be the run's own.
void remove_old_trace();

/// Collective. Creates the file unless the run has one; `known` is what an earlier job of this
/// process gave. Empty if no PE is asked for a trace. Throws UsageError.
std::optional<SharedTrace> share_trace(const Communicator& job, const Node& node,
                                       const SharedTrace* known, int processes,
                                       FunctionRef<std::string()> first_note);

}  // namespace shmemlab::hw
