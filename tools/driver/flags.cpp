#include "tools/driver/flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return word.starts_with(prefix); });
}

bool takes_value(std::string_view flag) {
  return is_one_of(
      flag, {"-o",       "-I",        "-D",         "-U",        "-MF",         "-MT",
             "-MQ",      "-T",        "-u",         "-z",        "-include",    "-imacros",
             "-isystem", "-iquote",   "-idirafter", "-isysroot", "-mllvm",      "-target",
             "--param",  "--sysroot", "-Xclang",    "-Xlinker",  "-Xassembler", "-Xpreprocessor"});
}

bool is_about_output(std::string_view flag) {
  return starts_with_any(flag, {"-o", "-M", "-Wp,-M", "-save-temps", "--save-temps", "-ftime-trace",
                                "-gsplit-dwarf"}) ||
         is_one_of(flag, {"-c", "-S", "-r", "-v", "-###", "-shared"});
}

bool tunes_amd_code(std::string_view flag) {
  return starts_with_any(flag, {"-flto",
                                "-fgpu-",
                                "-fno-gpu-",
                                "-fhip-",
                                "-fno-hip-",
                                "--hip-",
                                "--hipcc-",
                                "--rocm-",
                                "--offload-",
                                "--no-offload-",
                                "--gpu-",
                                "-mcumode",
                                "-mno-cumode",
                                "-munsafe-fp-atomics",
                                "-mno-unsafe-fp-atomics",
                                "-mcode-object-",
                                "-mamdgpu-",
                                "-mno-amdgpu-",
                                "-mprintf-kind",
                                "-parallel-jobs",
                                "-Xoffload-linker"});
}

bool changes_hip_language(std::string_view flag) {
  return flag.ends_with("gpu-allow-device-init") || flag.ends_with("gpu-defer-diag") ||
         flag.ends_with("gpu-exclude-wrong-side-overloads");
}

void reject_unsupported(std::string_view flag, Backend backend) {
  if (is_one_of(flag, {"-static", "--static", "-static-pie", "-static-libstdc++", "-m32"})) {
    throw UsageError(fmt::format(
        "{} is not supported: shmemlab is a 64-bit shared library, and needs the system's own",
        flag));
  }
  if (backend == Backend::hip && flag == "--genco")
    throw UsageError("--genco is not supported on the hip backend; use ROCm's own hipcc");
  if (!flag.starts_with("-fsanitize=")) return;
  for (const std::string_view sanitizer : {"thread", "memory"}) {
    if (flag.find(sanitizer) != std::string_view::npos) {
      throw UsageError(fmt::format("-fsanitize={} is not supported", sanitizer));
    }
  }
}

std::string library_name(const std::filesystem::path& file) {
  const std::string name = file.filename();
  const std::size_t dot = name.find('.');
  if (!name.starts_with("lib") || dot == std::string::npos) return {};
  const std::string suffix = name.substr(dot);
  return suffix == ".a" || suffix.starts_with(".so") ? name.substr(3, dot - 3) : "";
}

bool is_replaced_library(std::string_view name) {
  return is_openmp_library(name) ||
         is_one_of(name,
                   {"rocshmem", "roc_shmem", "sma", "oshmem", "shmem", "mpi", "mpi_cxx", "mpicxx",
                    "mpich", "amdhip64", "hsa-runtime64", "shmemlab_main", "shmemlab_sim"});
}

bool is_openmp_library(std::string_view name) { return is_one_of(name, {"omp", "gomp", "iomp5"}); }

}  // namespace shmemlab::tools
