#include "tools/driver/installation.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "src/settings/settings.hpp"
#include "tools/driver/backend.hpp"
#include "tools/driver/toolchains.hpp"

namespace shmemlab::tools {
namespace {

namespace fs = std::filesystem;

fs::path prefix() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }

void append_joined(Words& words, std::string_view flag, const Words& values) {
  for (const std::string& value : values) words.push_back(fmt::format("{}{}", flag, value));
}

Words search_at_run_time(const fs::path& folder) {
  return {"-Xlinker", "-rpath", "-Xlinker", folder};
}

void append_libraries(Words& words, const Words& libraries) {
  for (const std::string& library : libraries) {
    words.push_back(library);
    append(words, search_at_run_time(fs::path(library).parent_path()));
  }
}

}  // namespace

fs::path installed_file(std::string_view relative) { return prefix() / relative; }

fs::path own_file(std::string_view name) { return prefix() / toolchains::private_folder / name; }

fs::path find_clang() {
  const std::optional<std::string_view> chosen = settings::compiler.text();
  auto clang = find_executable(std::string(chosen.value_or(toolchains::clang)));
  if (!clang && !chosen) clang = find_executable(toolchains::clang_name);
  if (clang) return *clang;
  throw UsageError(fmt::format("cannot find '{}'; install {}, or name it in {}",
                               chosen.value_or(toolchains::clang_name), toolchains::clang_name,
                               settings::compiler.name));
}

std::optional<fs::path> find_rocm() {
  const auto has_libraries = [](const fs::path& root) {
    std::error_code ignored;
    return is_directory(root / "include/rocprim", ignored);
  };
  if (const std::optional<std::string_view> chosen = settings::rocm.text()) {
    if (has_libraries(*chosen)) return fs::absolute(*chosen);
    throw UsageError(
        fmt::format("{} is '{}', which has no include/rocprim", settings::rocm.name, *chosen));
  }
  for (const char* root : {static_cast<const char*>(std::getenv("ROCM_PATH")), "/opt/rocm"}) {
    if (root != nullptr && has_libraries(root)) return fs::absolute(root);
  }
  return std::nullopt;
}

Words header_flags(Backend backend) {
  // -I wins over an installed ROCm, rocSHMEM or MPI that the user names.
  Words flags{"-I" + (prefix() / "include").string()};
  if (backend == Backend::hip) {
    append(flags, {"-DSHMEMLAB_BACKEND_HIP", fmt::format("-D{}", toolchains::gpu_platform)});
    if (toolchains::gpu_vendor == "nvidia")
      flags.push_back("-I" + own_file("include-nvidia").string());
    for (const std::string& folder : toolchains::gpu_headers()) append(flags, {"-isystem", folder});
  } else {
    append(flags, {"-D__HIP_PLATFORM_AMD__", "-I" + own_file("include").string()});
    // As in hipcc, the header libraries need no flag. Ours hide that folder's HIP.
    if (const auto rocm = find_rocm()) append(flags, {"-idirafter", *rocm / "include"});
  }
  if (backend == Backend::mpi) flags.emplace_back("-DSHMEMLAB_BACKEND_MPI");
  if (backend != Backend::sim) {
    append_joined(flags, "-D", toolchains::mpi_definitions());
    append_joined(flags, "-I", toolchains::mpi_headers());
  }
  return flags;
}

Words clang_flags(Backend backend) {
  Words flags = header_flags(backend);
  flags.emplace_back("-gline-tables-only");
  append_joined(flags, "--system-header-prefix=",
                {"shmem.h", "shmemx.h", "pshmem.h", "mpp/", "shmemlab/", "rocshmem/", "roc_shmem/",
                 "roc_shmem.hpp", "hip/", "mpi.h", "omp.h"});
  // Old programs lean on these, and the compilers behind oshcc only warn.
  append_joined(flags, "-Wno-error=",
                {"implicit-function-declaration", "implicit-int", "int-conversion",
                 "incompatible-function-pointer-types"});
  return flags;
}

Words backend_library(Backend backend) {
  const fs::path library = own_file(fmt::format("libshmemlab_{}.so", name_of(backend)));
  Words words{"-Wl,--push-state,--no-as-needed"};
  append_libraries(words, {library});
  words.emplace_back("-Wl,--pop-state");
  return words;
}

Words foreign_link_flags() {
  const std::string folder = prefix() / toolchains::private_folder;
  return {"-L" + folder, "-Wl,-rpath," + folder, "-Wl,--wrap=main", "-lshmemlab_main",
          "-lshmemlab_sim"};
}

Words last_libraries(Backend backend) {
  Words words;
  if (backend != Backend::sim) {
    words = {"-x", "none"};
    append_libraries(words, toolchains::mpi_libraries());
  }
  if (backend == Backend::hip) append_libraries(words, toolchains::gpu_libraries());
  words.emplace_back("-Wl,--push-state,--as-needed");
  // The device library is C++, and a C program gets it too.
  if (backend == Backend::hip) words.emplace_back("-lstdc++");
  // OpenMP's reductions and atomics on wide types call libatomic.
  append(words, {"-lm", "-latomic", "-Wl,--pop-state"});
  return words;
}

Words openmp_library(const Invocation& invocation, const fs::path& clang) {
  if (!invocation.names_openmp_library || invocation.backend == Backend::sim) return {};
  Words words;
  append_libraries(words, {fs::canonical(clang).parent_path().parent_path() / "lib/libomp.so"});
  return words;
}

}  // namespace shmemlab::tools
