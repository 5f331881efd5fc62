// The end of one PE, while the others go on.
#pragma once

#include <functional>

namespace shmemlab::sim::libc {

/// `module` is the handle of __cxa_atexit, or null.
void at_process_exit(std::function<void(int)> handler, const void* module = nullptr);
/// Runs the calling PE's handlers, newest first: all of them, or those of one module.
void run_exit_handlers(int status, const void* module = nullptr);
/// As `exit` and `_exit`, for the calling PE alone.
[[noreturn]] void exit_process(int status);
[[noreturn]] void exit_process_at_once(int status);

}  // namespace shmemlab::sim::libc
