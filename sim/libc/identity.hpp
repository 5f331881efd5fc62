// Each PE's process id. It is above the kernel's highest, so it never names a real process.
#pragma once

#include <sys/types.h>

#include <string>

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

pid_t id_of(const Process& process);
/// Null unless a PE is running, and the id is that of one.
Process* pe_with_id(pid_t pid);
/// In a forked child, a PE's id stands for the job's process.
pid_t id_in_system(pid_t pid);
/// In a child that a PE has just forked.
void note_parent_of_child();

/// Turns /proc/ID of the running PE into /proc/self. The result may point into `storage`.
const char* real_path(const char* path, std::string& storage);

}  // namespace shmemlab::sim::libc
