// The system thread that runs a real process's streams and kernels.
#pragma once

#include <functional>

#include "sim/engine/process.hpp"

namespace shmemlab::sim::standalone {

/// Has a new task of that thread run `job`. The first call starts the thread.
void post(std::function<void()> job);
bool has_started();

/// Only the service's thread may call it.
Task& spawn_task(std::function<void()> body);

/// The calling system thread's number, which the tasks that stand for it have too.
std::uint32_t thread_number();

}  // namespace shmemlab::sim::standalone
