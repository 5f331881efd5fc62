#pragma once

#include <string_view>

#include "tools/common/exec.hpp"

namespace shmemlab::tools {

/// Splits at white space, with GCC's quotes and backslashes.
Words split_response(std::string_view text);

/// Replaces each `@FILE` with the words in the file. Throws UsageError.
Words expand_response_files(const Words& words);

}  // namespace shmemlab::tools
