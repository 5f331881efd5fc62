// What a HIP source needs beyond a C++ one: clang compiles its device code first, for the CPU, and
// the plugin links that into the host code.
#pragma once

#include <string>

#include "tools/driver/invocation.hpp"

namespace shmemlab::tools {

/// The flags that both passes have.
Words hip_flags(const Invocation& invocation);

/// Runs the device pass of each HIP source with `compiler`, a command without inputs. Returns the
/// flags that the host pass must add. If a source has errors, prints them and exits.
Words compile_device_code(const Invocation& invocation, const Words& compiler);

}  // namespace shmemlab::tools
