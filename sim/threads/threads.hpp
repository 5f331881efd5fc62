// Threads inside a PE, as the rest of the emulator sees them.
#pragma once

#include "sim/engine/task.hpp"

namespace shmemlab::sim::threads {

/// Destroys the running thread's C++ thread-locals, as `exit` does.
void run_thread_local_destructors();

/// In a forked child, whose thread is the system's: it keeps its handle and its keys' values.
void hand_thread_to_child();

/// As Scheduler::block, but it also returns false once the thread has been cancelled.
bool block_unless_cancelled(const Wait& wait, Time deadline);
/// Unwinds and ends the running thread if it has been cancelled.
void cancellation_point();

}  // namespace shmemlab::sim::threads
