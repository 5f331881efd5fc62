// What every backend's command line takes from the installation, and from the real MPI.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "tools/driver/invocation.hpp"

namespace shmemlab::tools {

/// A file of the installation, wherever that is now.
std::filesystem::path installed_file(std::string_view relative);
/// A file in lib/shmemlab.
std::filesystem::path own_file(std::string_view name);

/// The clang that the plugin is for. Throws UsageError.
std::filesystem::path find_clang();

/// The user's ROCm, if it has the header libraries. share/cmake/toolchain.cmake agrees.
std::optional<std::filesystem::path> find_rocm();

/// The backend's macros and headers, in flags that clang, gcc and nvcc all take.
Words header_flags(Backend backend);

/// The flags of every compilation by clang. They come before the user's, who can override them.
Words clang_flags(Backend backend);

/// Links the backend's library. It comes first, so that its definitions hide those of the system's
/// libraries and of MPI.
Words backend_library(Backend backend);

/// What another compiler needs to link a program for the emulator. share/shmemlab.pc.in agrees.
Words foreign_link_flags();

/// The libraries that follow the user's.
Words last_libraries(Backend backend);

/// Links the real OpenMP run-time of that clang, if the user named any OpenMP library.
Words openmp_library(const Invocation& invocation, const std::filesystem::path& clang);

}  // namespace shmemlab::tools
