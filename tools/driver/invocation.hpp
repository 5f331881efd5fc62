// A compiler command line, as far as the drivers must understand it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "tools/common/exec.hpp"

namespace shmemlab::tools {

enum class Language : std::uint8_t { c, cxx, hip };

struct Invocation {
  enum class Product : std::uint8_t { text, objects, library, executable };

  Product product = Product::text;
  Words arguments;      ///< What clang is given of the user's.
  Words compile_flags;  ///< Those of `arguments` that name no input, output or kind of output.
  Words device_flags;
  Words hip_sources;
  std::string architecture = "gfx942";  ///< The first `--offload-arch`.
  /// The files that the link may read, with `-l` names resolved where they are archives.
  std::vector<std::filesystem::path> inputs;
};

/// Throws UsageError for what the emulator cannot work with.
Invocation parse_invocation(Language language, const Words& words);

}  // namespace shmemlab::tools
