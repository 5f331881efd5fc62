// What a wait or a test is looking at, in words.
#pragma once

#include <string>

#include "sim/engine/process.hpp"

namespace shmemlab::sim {

/// Such as "`flag`, which is 0".
std::string describe_values(Process& process, const Condition& condition);

/// Such as "waiting for `flag` == 1; it is 0".
std::string describe_wait(Process& process, const Awaited& awaited);

}  // namespace shmemlab::sim
