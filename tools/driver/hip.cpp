#include "tools/driver/hip.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "sim/abi/abi.hpp"
#include "src/settings/settings.hpp"
#include "tools/driver/architectures.hpp"
#include "tools/driver/assembly.hpp"
#include "tools/driver/flags.hpp"
#include "tools/driver/installation.hpp"
#include "tools/driver/toolchains.hpp"

namespace shmemlab::tools {
namespace {

/// Radeon's processors have four characters after `gfx`, and Instinct's three.
unsigned wave_size_of(const std::string& architecture) { return architecture.size() > 6 ? 32 : 64; }

void pass_to_front_end(Words& words, const Words& flags) {
  for (const std::string& flag : flags) append(words, {"-Xclang", flag});
}

/// hipcc optimises unless there is an `-O`. Here that is left out if a debugger is to see
/// variables.
bool optimizes_only_kernels(const Invocation& invocation) {
  return std::ranges::none_of(invocation.compile_flags, [](const std::string& flag) {
    return starts_with_any(flag, {"-O", "-g"}) &&
           !is_one_of(flag, {"-g0", "-g1", "-gline-tables-only"});
  });
}

Words device_pass(const Invocation& invocation, Words command, const std::string& source) {
  append(command, invocation.compile_flags);
  append(command, invocation.device_flags);
  // The macros stay as the host's pass has them, so that both see the same declarations.
  if (optimizes_only_kernels(invocation))
    append(command, {"-O2", "-U__OPTIMIZE__", "-D__NO_INLINE__"});
  command.emplace_back("-fno-sanitize=vptr");  // Device code has no type information.
  const std::string architecture = imitated_architecture(invocation);
  // The plugin reads the blocks' names, and finds the branches as they are written.
  append(command, {"-Qunused-arguments", "-fno-discard-value-names", "-D__AMDGCN__", "-D__AMDGPU__",
                   "-D__AMD__", fmt::format("-D__{}__", architecture),
                   fmt::format("-D__GFX{}__", architecture.substr(3, architecture.size() - 5))});
  command.emplace_back("-Wno-psabi");  // It is about wide vectors in the CPU's calls.
  append(command, {fmt::format("-D__amdgcn_target_id__=\"{}\"", architecture),
                   "-DSHMEMLAB_PROCESSOR_NUMBER=0x" + architecture.substr(3)});
  pass_to_front_end(command, {"-fcuda-is-device", "-aux-triple", toolchains::triple,
                              "-disable-llvm-passes", "-disable-lifetime-markers"});
  // A lane may shuffle a variable that only another lane has set.
  pass_to_front_end(command, {"-no-enable-noundef-analysis"});
  if (invocation.flushes_denormals)
    pass_to_front_end(command, {"-fdenormal-fp-math-f32=preserve-sign"});
  // gcov's files for the host's side cover the kernels too.
  pass_to_front_end(command, {"-coverage-notes-file=/dev/null", "-coverage-data-file=/dev/null"});
  append(command, {"-c", "-emit-llvm", "-x", "hip", source, "-o", "-"});
  return command;
}

/// The host may copy from a `__device__ const` that no kernel needs in memory, so clang is asked to
/// keep all constants. That crashes it on some static members of templates. Without it, such a copy
/// fails with hipErrorInvalidSymbol.
Outcome run_device_pass(const Words& command, int bitcode) {
  Words keeping = command;
  pass_to_front_end(keeping, {"-fkeep-static-consts"});
  keeping.emplace_back("-fno-crash-diagnostics");
  const Outcome outcome = run_and_capture(keeping, bitcode);
  const bool crashed =
      !outcome.succeeded() && outcome.messages.find("Stack dump:") != std::string::npos;
  return crashed ? run_and_capture(command, bitcode) : outcome;
}

/// Clang stops after some errors, so each run may find more files with AMD's assembly.
Outcome compile_device_code(const Words& command, int bitcode, AssemblyCopies& copies) {
  while (true) {
    Words with_copies = command;
    append(with_copies, copies.flags());
    const Outcome outcome = run_device_pass(with_copies, bitcode);
    if (outcome.succeeded() || !copies.add(outcome.messages)) return outcome;
  }
}

struct Passes {
  Outcome device{.status = 0};
  Outcome host;
};

/// The host's pass runs beside the device's: parsing is most of the work, and needs no device code.
/// Its plugin then waits until the pipe `gate` is closed, and takes an empty file for a failed
/// pass. A `constant_wave_size` of zero leaves `warpSize` a variable.
Passes run_passes(const Invocation& invocation, Words compiler, const Words& rest,
                  unsigned constant_wave_size, AssemblyCopies& copies) {
  if (constant_wave_size != 0)
    compiler.push_back(fmt::format("-DSHMEMLAB_CONSTANT_WARP_SIZE={}", constant_wave_size));
  if (isatty(STDERR_FILENO) != 0) compiler.emplace_back("-fcolor-diagnostics");
  // Clang inherits the descriptors, and nothing is left to clean up.
  std::vector<int> bitcodes;
  std::string listing;
  for (const std::string& source : invocation.hip_sources) {
    bitcodes.push_back(memfd_create("device", 0));
    listing += fmt::format("{}\n/proc/self/fd/{}\n{}\n{}\n{}\n", source, bitcodes.back(),
                           constant_wave_size, invocation.default_launch_bound,
                           invocation.relocatable == false ? "private" : "linked");
  }
  std::array<int, 2> gate{};
  if (pipe2(gate.data(), O_CLOEXEC) != 0 || fcntl(gate[0], F_SETFD, 0) != 0)
    throw_errno("cannot make a pipe");
  setenv(sim::abi::device_code_variable, listing.c_str(), 1);
  setenv(sim::abi::device_code_gate_variable, fmt::format("/proc/self/fd/{}", gate[0]).c_str(), 1);
  Words command = compiler;
  append(command, rest);
  const Child host(command, STDOUT_FILENO);

  unsetenv(sim::abi::device_code_variable);
  Passes passes;
  for (std::size_t i = 0; i < bitcodes.size() && passes.device.succeeded(); ++i) {
    passes.device = compile_device_code(
        device_pass(invocation, compiler, invocation.hip_sources[i]), bitcodes[i], copies);
  }
  for (const int bitcode : bitcodes) {
    if (!passes.device.succeeded() && ftruncate(bitcode, 0) != 0)
      throw_errno("cannot discard the device code");
    close(bitcode);
  }
  for (const int end : gate) close(end);
  passes.host = host.finish();
  return passes;
}

}  // namespace

void tell_plugin(const char* variable, const char* value) {
  if (value == nullptr) {
    unsetenv(variable);
  } else {
    setenv(variable, value, 1);
  }
}

Words hip_flags(const Invocation& invocation) {
  const std::string architecture = imitated_architecture(invocation);
  if (invocation.has_wide_waves &&
      *invocation.has_wide_waves != (wave_size_of(architecture) == 64)) {
    throw UsageError(fmt::format(
        "-m{}wavefrontsize64 is not supported: the waves of {} have {} lanes",
        *invocation.has_wide_waves ? "" : "no-", architecture, wave_size_of(architecture)));
  }
  Words flags{"--start-no-unused-arguments",
              "--cuda-host-only",
              "-nogpuinc",
              "-nogpulib",
              "-no-hip-rt",
              "-fno-gpu-sanitize",
              "-fno-hip-new-launch-api",  // Its stubs tell each parameter's size.
              "-include",
              "shmemlab/hip_prelude.h"};
  for (const char* macro : {"__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__"}) {
    flags.push_back(fmt::format("-U{}", macro));
    flags.push_back(fmt::format("-D{}={}", macro, wave_size_of(architecture)));
  }
  // With one id, both passes give a static kernel the same name. Clang 19's driver does not pass
  // the id on, and clang 22's passes one of its own unless it is given one.
  pass_to_front_end(flags, {"-fgpu-rdc", "-cuid=shmemlab"});
  flags.emplace_back("-cuid=shmemlab");
  // Kokkos checks this macro against the flags that it was configured with.
  if (invocation.relocatable != true) flags.emplace_back("-U__CLANG_RDC__");
  flags.emplace_back("--end-no-unused-arguments");
  return flags;
}

int build_with_device_code(const Invocation& invocation, const Words& compiler, const Words& rest) {
  for (const std::string& source : invocation.hip_sources) {
    if (source == "-" || source.find('\n') != std::string::npos) {
      throw UsageError(
          "a HIP source is read twice, so it must be a file, with no line break in its name");
    }
  }
  setenv(sim::abi::instructions_variable, own_file("instructions.bc").c_str(), 1);
  setenv(sim::abi::processor_variable, imitated_architecture(invocation).c_str(), 1);
  tell_plugin(sim::abi::optimize_kernels_variable,
              optimizes_only_kernels(invocation) ? "1" : nullptr);
  AssemblyCopies copies;
  // `warpSize` follows --machine, unless the source compiles only with it as a constant, as ROCm 6
  // allows.
  Passes passes = run_passes(invocation, compiler, rest, 0, copies);
  if (!passes.device.succeeded())
    passes = run_passes(invocation, compiler, rest, wave_size_of(imitated_architecture(invocation)),
                        copies);
  const Outcome& outcome = passes.device.succeeded() ? passes.host : passes.device;
  fmt::print(stderr, "{}", outcome.messages);
  return outcome.status;
}

}  // namespace shmemlab::tools
