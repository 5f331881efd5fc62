// Each PE's process id. It is above the kernel's highest, so it never names a real process.
#pragma once

#include <string>

namespace shmemlab::sim::libc {

/// Turns /proc/ID of the running PE into /proc/self. The result may point into `storage`.
const char* real_path(const char* path, std::string& storage);

}  // namespace shmemlab::sim::libc
