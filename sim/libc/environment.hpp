// A PE's arguments and environment.
//
// Until a PE changes its environment, `environ` is one array for all. Its first entries hold the
// rank, and a switch points them at the running PE's text.
#pragma once

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

void prepare_environment();
/// Sets the PE's arguments too.
void create_environment(Process& process);
void enter_environment(const LibcVariables& variables);
/// Gives the process back the environment that the launcher gave it.
void restore_environment();

}  // namespace shmemlab::sim::libc
