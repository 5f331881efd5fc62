#include "sim/abi/abi.hpp"
#include "tools/driver/commands.hpp"
#include "tools/driver/hip.hpp"
#include "tools/driver/installation.hpp"
#include "tools/driver/pins.hpp"

namespace shmemlab::tools {
namespace {

Words cpu_compile_flags(const Invocation& invocation) {
  const bool emulated = invocation.backend == Backend::sim;
  Words flags{"--start-no-unused-arguments"};
  append(flags, clang_flags(invocation.backend));
  if (emulated || !invocation.hip_sources.empty()) {
    append(flags, {"-fpass-plugin=" + own_file("plugin.so").string(),
                   "-fstack-clash-protection",  // A large frame must not step over its guard.
                   "-fno-finite-loops"});  // A wait that nothing can end is reported, not deleted.
  }
  flags.emplace_back("-fdebug-default-version=4");   // Valgrind 3.19 cannot read clang's DWARF 5.
  if (emulated) flags.emplace_back("-fexceptions");  // pthread_exit unwinds C frames too.
  if (emulated && invocation.hooks_accesses) flags.emplace_back("-D__SANITIZE_SHMEM__");
  flags.emplace_back("--end-no-unused-arguments");
  return flags;
}

Words emulator_start(Invocation::Product product) {
  Words words;
  if (product == Invocation::Product::executable)
    append(words, {"-Wl,--wrap=main", own_file("program.o")});
  words.push_back(own_file("first.o"));
  return words;
}

Words emulator_end(const Invocation& invocation) {
  Words words{"-x", "none", own_file("last.o")};
  append(words, pin_arguments(invocation.inputs));
  return words;
}

/// The user's own arguments, and what a link needs around them.
Words inputs_and_outputs(const Invocation& invocation, const std::string& clang) {
  const bool emulated = invocation.backend == Backend::sim;
  Words words;
  if (invocation.links()) append(words, backend_library(invocation.backend));
  if (invocation.links() && emulated) append(words, emulator_start(invocation.product));
  append(words, invocation.arguments);
  // UBSan would look for a function's type in front of a kernel's handle, which is data.
  if (!invocation.hip_sources.empty()) words.emplace_back("-fno-sanitize=function");
  if (!invocation.links()) return words;
  if (emulated) append(words, emulator_end(invocation));
  append(words, last_libraries(invocation.backend));
  append(words, openmp_library(invocation, clang));
  return words;
}

}  // namespace

int build_for_cpu(const Invocation& invocation) {
  const bool emulated = invocation.backend == Backend::sim;
  const bool has_hip = !invocation.hip_sources.empty();
  tell_plugin(sim::abi::plugin_mode_variable, emulated ? nullptr : sim::abi::kernels_mode);
  tell_plugin(sim::abi::hook_accesses_variable,
              emulated && invocation.hooks_accesses ? "1" : nullptr);

  Words command{find_clang(), invocation.driver_mode()};
  append(command, cpu_compile_flags(invocation));
  if (has_hip) append(command, hip_flags(invocation));
  const Words rest = inputs_and_outputs(invocation, command.front());
  if (has_hip && invocation.product != Invocation::Product::text)
    return build_with_device_code(invocation, command, rest);
  append(command, rest);
  become(command.front(), command);
}

}  // namespace shmemlab::tools
