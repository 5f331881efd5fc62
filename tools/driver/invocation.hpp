// A compiler command line, as far as the drivers must understand it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "sim/timing/gpu_model.hpp"
#include "tools/common/exec.hpp"

namespace shmemlab::tools {

enum class Language : std::uint8_t { c, cxx, hip };
enum class Backend : std::uint8_t { sim, mpi, hip };

struct Invocation {
  /// In the order of how far the compiler goes.
  enum class Product : std::uint8_t { text, objects, library, executable };

  Language language;
  Backend backend = Backend::sim;
  Product product = Product::executable;
  Words arguments;      ///< The user's arguments that are passed on to the compiler.
  Words compile_flags;  ///< Those of `arguments` that name no input, output or kind of output.
  Words output_flags;   ///< Those that name an output or a kind of output.
  Words device_flags;   ///< Those that follow `-Xarch_device`, unless they only tune AMD's code.
  Words hip_sources;
  Words cxx_sources;
  std::string query;           ///< A flag that asks something, such as `--version`.
  Words architectures;         ///< From `--offload-arch`.
  std::size_t file_count = 0;  ///< Of sources, objects and libraries that it names by path.
  // What the flags for AMD's code generator say, where another compiler has to do as they ask.
  bool flushes_denormals = false;
  std::optional<bool> relocatable;     ///< `-fgpu-rdc`, or its opposite.
  std::optional<bool> has_wide_waves;  ///< `-mwavefrontsize64`, or its opposite.
  unsigned default_launch_bound = sim::gpu::max_group_threads;
  bool detects_hip = false;
  bool names_openmp_library = false;
  bool hooks_accesses = false;  ///< `-fsanitize=shmem`.
  /// The files that the link may read, with `-l` names resolved where they are archives.
  std::vector<std::filesystem::path> inputs;

  [[nodiscard]] bool links() const { return product >= Product::library; }
  /// What makes clang a C or a C++ compiler.
  [[nodiscard]] std::string driver_mode() const {
    return language == Language::c ? "--driver-mode=gcc" : "--driver-mode=g++";
  }
};

/// Throws UsageError for what the backend cannot work with. `also_hip` are C++ sources that count
/// as HIP.
Invocation parse_invocation(Language language, const Words& words, const Words& also_hip = {});

}  // namespace shmemlab::tools
