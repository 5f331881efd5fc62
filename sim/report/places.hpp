// Addresses in words.
#pragma once

#include <string>

#include "sim/runtime/process.hpp"

namespace shmemlab::sim {

/// Such as "`flag`", or "byte 8 of the block of 64 bytes allocated at ring.c:12".
std::string describe_address(const Process& process, const void* address);

}  // namespace shmemlab::sim
