#pragma once

namespace shmemlab::sim {

/// Finishes the trace and the file of races. Returns `status`, unless one of them was lost.
[[nodiscard]] int write_outputs(int status);

/// Ends the whole job at once. Output is flushed; no PE runs again.
[[noreturn]] void exit_job(int status);

}  // namespace shmemlab::sim
