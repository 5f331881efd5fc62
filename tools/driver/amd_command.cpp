#include "tools/driver/architectures.hpp"
#include "tools/driver/commands.hpp"
#include "tools/driver/installation.hpp"
#include "tools/driver/toolchains.hpp"

namespace shmemlab::tools {

Words amd_command(const Invocation& invocation) {
  Words command{std::string(toolchains::gpu_compiler), invocation.driver_mode(),
                "--start-no-unused-arguments"};
  append(command, clang_flags(Backend::hip));
  append(command, toolchains::gpu_flags());
  // Only for HIP sources: with any other, these flags would make -fopenmp offload to the GPU.
  const bool has_device_code = invocation.links() || !invocation.hip_sources.empty();
  for (const std::string& name : real_architectures(invocation)) {
    if (has_device_code) command.push_back("--offload-arch=" + name);
  }
  // These are hipcc's defaults.
  if (invocation.language == Language::hip || !invocation.hip_sources.empty())
    command.emplace_back("-O3");
  command.emplace_back("--end-no-unused-arguments");

  if (!invocation.links()) {
    append(command, invocation.arguments);
    return command;
  }
  append(command, backend_library(Backend::hip));
  append(command, invocation.arguments);
  // Clang links device code only if some input is a HIP source or an object file.
  append(command, {"-x", "none", "--hip-link", "-no-hip-rt", own_file("empty.o")});
  append(command,
         {"-Wl,--push-state,--whole-archive", own_file("libshmemlab_device.a"), "-Wl,--pop-state"});
  append(command, last_libraries(Backend::hip));
  append(command, openmp_library(invocation, command.front()));
  return command;
}

}  // namespace shmemlab::tools
