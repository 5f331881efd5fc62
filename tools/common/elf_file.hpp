#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace shmemlab::tools {

/// Whether the drivers linked this executable or shared library.
bool linked_for_emulator(const std::filesystem::path& file);

/// Adds the names of the data that an object file or archive may use and the plugin did not
/// compile. Any other kind of file adds nothing.
void add_foreign_names(const std::filesystem::path& file, std::set<std::string>& names);

}  // namespace shmemlab::tools
