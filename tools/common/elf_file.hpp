#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace shmemlab::tools {

/// Whether this executable or shared library needs the emulator.
bool linked_for_emulator(const std::filesystem::path& file);
/// False for a shared library.
bool is_dynamic_executable(const std::filesystem::path& file);

/// What an object file, or any member of an archive, shows of how it was compiled.
struct ObjectMarks {
  bool private_globals = false;  ///< The plugin has given each PE its own globals.
  bool cpu_kernels = false;
  bool gpu_code = false;  ///< Relocatable, from clang or from nvcc.
};
ObjectMarks marks_of(const std::filesystem::path& file);

/// Adds the names of the variables that an object file or archive may use, if the plugin did not
/// compile it. Any other kind of file adds nothing.
void add_foreign_names(const std::filesystem::path& file, std::set<std::string>& names);

}  // namespace shmemlab::tools
