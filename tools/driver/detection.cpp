#include "tools/driver/detection.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>

#include "tools/driver/installation.hpp"
#include "tools/driver/toolchains.hpp"

namespace shmemlab::tools {
namespace {

/// The text has had its includes and conditions carried out, and no macro expanded.
bool mentions_device_code(std::istream& text) {
  bool is_users = true;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("# ")) {
      // After a line marker's file, 3 stands for a system header.
      is_users = line.find(" 3", line.rfind('"')) == std::string::npos &&
                 line.find("\"<built-in>\"") == std::string::npos;
    } else if (is_users && !line.starts_with("#define __") &&
               (line.find("__global__") != std::string::npos ||
                line.find("__device__") != std::string::npos)) {
      return true;
    }
  }
  return false;
}

bool has_device_code(const Invocation& invocation, const std::string& source) {
  // A cluster may have no other clang than ROCm's.
  const bool is_for_amd = invocation.backend == Backend::hip && toolchains::gpu_vendor == "amd";
  Words command{is_for_amd ? std::string(toolchains::gpu_compiler) : find_clang().string(),
                invocation.driver_mode(), "-Qunused-arguments"};
  append(command, clang_flags(invocation.backend));
  append(command, invocation.compile_flags);
  append(command, {"-w", "-E", "-fdirectives-only", "-x", "c++", source});
  const int output = memfd_create("preprocessed", MFD_CLOEXEC);
  run_and_capture(command, output);  // If it fails, the compilation will say why.
  std::ifstream text(fmt::format("/proc/self/fd/{}", output));
  close(output);
  return mentions_device_code(text);
}

}  // namespace

Words sources_with_device_code(const Invocation& invocation) {
  Words found;
  for (const std::string& source : invocation.cxx_sources) {
    if (source != "-" && has_device_code(invocation, source)) found.push_back(source);
  }
  return found;
}

}  // namespace shmemlab::tools
