#include "tools/driver/driver.hpp"

#include <fmt/core.h>

#include "src/core/settings.hpp"
#include "tools/driver/hip.hpp"
#include "tools/driver/pins.hpp"

namespace shmemlab::tools {
namespace {

namespace fs = std::filesystem;
using Product = Invocation::Product;

fs::path prefix() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }
fs::path own_file(std::string_view name) { return prefix() / SHMEMLAB_PRIVATE_DIR / name; }

fs::path find_clang() {
  const std::optional<std::string_view> chosen = settings::compiler.text();
  std::optional<fs::path> clang = find_executable(std::string(chosen.value_or(SHMEMLAB_CLANG)));
  if (!clang && !chosen) clang = find_executable("clang-19");
  if (clang) return *clang;
  throw UsageError(fmt::format("cannot find '{}'; install clang-19, or name it in {}",
                               chosen.value_or("clang-19"), settings::compiler.name));
}

/// They come before the user's, who can thus override them.
Words compile_flags() {
  Words flags{"--start-no-unused-arguments",
              "-fpass-plugin=" + own_file("plugin.so").string(),
              "-gline-tables-only",
              "-D__HIP_PLATFORM_AMD__",
              "-fstack-clash-protection",  // A large frame must not step over its stack's guard.
              "-fexceptions",              // pthread_exit unwinds C frames too.
              "-fno-finite-loops",         // A wait that nothing can end is reported, not deleted.
              "-I" + own_file("include").string(),
              "-I" + (prefix() / "include").string()};
  // -I wins over an installed ROCm or MPI that the user names; this keeps our headers quiet too.
  for (const char* header : {"shmem.h", "shmemx.h", "pshmem.h", "mpp/", "shmemlab/", "rocshmem/",
                             "roc_shmem/", "roc_shmem.hpp", "hip/", "mpi.h", "omp.h"}) {
    flags.push_back(fmt::format("--system-header-prefix={}", header));
  }
  // Old programs lean on these, and the compilers behind oshcc only warn.
  for (const char* warning : {"implicit-function-declaration", "implicit-int", "int-conversion",
                              "incompatible-function-pointer-types"}) {
    flags.push_back(fmt::format("-Wno-error={}", warning));
  }
  flags.emplace_back("--end-no-unused-arguments");
  return flags;
}

/// The emulator comes first, so that its definitions hide those of the system's libraries.
Words before_user_objects(Product product) {
  Words words{"-Wl,--push-state,--no-as-needed",
              own_file("libshmemlab_sim.so"),
              "-Wl,--pop-state",
              "-Xlinker",
              "-rpath",
              "-Xlinker",
              prefix() / SHMEMLAB_PRIVATE_DIR,
              "-Wl,--wrap=dlopen,--wrap=dlsym"};
  if (product == Product::executable) append(words, {"-Wl,--wrap=main", own_file("program.o")});
  words.push_back(own_file("first.o"));
  return words;
}

Words after_user_objects(const Invocation& invocation) {
  Words words{"-x", "none", own_file("last.o")};
  append(words, pin_arguments(invocation.inputs));
  // OpenMP's reductions and atomics on wide types call libatomic.
  append(words, {"-Wl,--push-state,--as-needed", "-lm", "-latomic", "-Wl,--pop-state"});
  return words;
}

}  // namespace

void drive(Language language, const Words& words) {
  const Invocation invocation = parse_invocation(language, words);
  const bool links =
      invocation.product == Product::library || invocation.product == Product::executable;
  const fs::path clang = find_clang();
  Words command{clang, language == Language::c ? "--driver-mode=gcc" : "--driver-mode=g++"};
  append(command, compile_flags());
  if (!invocation.hip_sources.empty()) {
    append(command, hip_flags(invocation));
    if (invocation.product != Product::text)
      append(command, compile_device_code(invocation, command));
  }
  if (links) append(command, before_user_objects(invocation.product));
  append(command, invocation.arguments);
  // UBSan would look for a function's type in front of a kernel's handle, which is data.
  if (!invocation.hip_sources.empty()) command.emplace_back("-fno-sanitize=function");
  if (links) append(command, after_user_objects(invocation));
  become(clang, command);
}

}  // namespace shmemlab::tools
