// The processes that PEs start. Each PE waits only for its own.
#pragma once

#include <sys/types.h>

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

/// Whether any PE has a child that has not ended.
bool has_running_children();
/// Null unless a PE has started that process, and has not waited for it yet.
Process* parent_of(pid_t child);
/// Sends SIGCHLD for each child that has ended since the last call.
void signal_parents_of_ended_children();

}  // namespace shmemlab::sim::libc
