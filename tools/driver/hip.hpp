// What a HIP source needs beyond a C++ one: clang compiles its device code for the CPU, and
// the plugin links that into the host code.
#pragma once

#include <string>

#include "tools/driver/invocation.hpp"

namespace shmemlab::tools {

/// Sets a variable that the plugin reads, or unsets it if the value is null.
void tell_plugin(const char* variable, const char* value);

/// The flags that both passes have.
Words hip_flags(const Invocation& invocation);

/// Runs the device pass of each HIP source with `compiler`, a command without inputs, and that
/// command with the `rest`. Returns the exit status.
int build_with_device_code(const Invocation& invocation, const Words& compiler, const Words& rest);

}  // namespace shmemlab::tools
