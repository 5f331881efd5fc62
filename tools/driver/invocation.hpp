// A compiler command line, as far as the drivers must understand it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "tools/common/exec.hpp"

namespace shmemlab::tools {

enum class Language : std::uint8_t { c, cxx };

struct Invocation {
  enum class Product : std::uint8_t { answer, objects, library, executable };

  Product product = Product::answer;
  Words arguments;  ///< What clang is given of the user's.
  /// The files that the link may read, with `-l` names resolved where they are archives.
  std::vector<std::filesystem::path> inputs;
};

/// Throws UsageError for what the emulator cannot work with.
Invocation parse_invocation(const Words& words);

}  // namespace shmemlab::tools
