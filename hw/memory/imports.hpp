// What the program may call, as the dynamic symbols of its loaded modules tell. Only the modules
// that link this library count.
#pragma once

#include "src/support/loaded_object.hpp"

namespace shmemlab::hw {

bool links_library(const LoadedObject& module);

bool program_calls_mpi();
/// Whether its host code calls an atomic, a lock or a signal's update.
bool program_makes_host_atomics();
/// Whether it may come to call more than it does now: it has `dlopen`, or an interpreter loaded it.
bool program_may_load_code();

}  // namespace shmemlab::hw
