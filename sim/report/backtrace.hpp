// Where a thread is in the program's own code.
#pragma once

#include <string>
#include <vector>

#include "sim/machine/replay_control.hpp"

namespace shmemlab::sim {

/// Instructions in the program's own modules, innermost first.
using Backtrace = std::vector<const void*>;

/// The backtrace of the stack that the caller is on, which is that task's.
Backtrace capture_backtrace(Task* task = running_task);
Backtrace backtrace_of(const tracing::ReplayThread& replay_thread);

struct Position {
  std::string place;    ///< "file:line" of the innermost frame that is the user's.
  std::string callers;  ///< Whole lines, each after `indent`.
};

Position describe(const Backtrace& backtrace, std::string_view indent);

}  // namespace shmemlab::sim
