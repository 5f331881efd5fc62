#pragma once

#include "tools/driver/invocation.hpp"

namespace shmemlab::tools {

/// Becomes clang, with the plugin and the emulator added to the user's arguments.
[[noreturn]] void drive(Language language, const Words& words);

}  // namespace shmemlab::tools
