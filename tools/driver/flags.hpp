// What the drivers know of single flags and library names.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tools/driver/invocation.hpp"

namespace shmemlab::tools {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices);
bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> prefixes);

/// Whether the flag takes the next word as its value.
bool takes_value(std::string_view flag);
/// Whether it names an output, or a kind of output.
bool is_about_output(std::string_view flag);
/// Whether it chooses how an AMD GPU's code is made or linked. Link-time optimisation counts too,
/// since the plugin must see each file's final code.
bool tunes_amd_code(std::string_view flag);
/// Of those, the ones that decide what a source means. Clang takes them for any target.
bool changes_hip_language(std::string_view flag);

/// Throws a UsageError for a flag that the backend cannot work with.
void reject_unsupported(std::string_view flag, Backend backend);

/// `name` for libname.a and libname.so.1; empty for any other file.
std::string library_name(const std::filesystem::path& file);
/// Whether the drivers link this library, or one that stands in for it, by themselves.
bool is_replaced_library(std::string_view name);
bool is_openmp_library(std::string_view name);

}  // namespace shmemlab::tools
