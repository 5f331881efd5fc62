// The C library's state, of which each PE has its own. The job calls these at each stage.
#pragma once

#include <string_view>

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

/// On the system thread, after the program's modules are loaded and before any PE exists.
void start_job();
/// Writes out what the PEs have left unwritten, and gives the job its own environment, standard
/// descriptors and working directory back. It may be called more than once.
void end_job();
/// False in a forked child too.
bool is_job_running();

/// On the PE's main thread, before its constructors. Sets `process.arguments`.
void start_process(Process& process);
/// On the thread that ends the PE, after its exit handlers.
void end_process(Process& process);
/// Before a thread of `to` runs in place of one of `from`, which is null the first time.
void switch_process(Process* from, Process& to);

/// Writes our own text to the job's standard error, from the start of a line, wherever the running
/// PE has sent its own.
void write_message(std::string_view text);

}  // namespace shmemlab::sim::libc
