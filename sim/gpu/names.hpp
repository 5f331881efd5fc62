// Kernels and their threads in words.
#pragma once

#include <string>

#include "sim/gpu/grid.hpp"

namespace shmemlab::sim::gpu {

/// Such as "thread 17", or "thread (1, 2, 0)" in a block of more dimensions.
std::string name_in_group(const Group& group, unsigned thread);
/// The running thread, such as "kernel ring, block 3, thread 17".
std::string name_on_device(const Wave& wave);
/// Such as "PE 0, kernel ring, block 3, thread 17".
std::string name_of(const Group& group, unsigned thread);
std::string name_of(const Wave& wave);

/// How far the kernel's blocks have come.
std::string describe_progress(const Grid& grid);

/// The symbol of the running group's shared variable that holds the address, or null.
const char* shared_variable_at(const void* address);

}  // namespace shmemlab::sim::gpu
