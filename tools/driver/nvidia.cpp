// nvcc takes few of the usual flags, and one language for all of its inputs. So it only compiles
// the HIP sources, one by one, and links the device code. gcc does the rest, with the user's own
// flags.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "src/settings/settings.hpp"
#include "tools/common/elf_file.hpp"
#include "tools/common/temporary_folder.hpp"
#include "tools/driver/architectures.hpp"
#include "tools/driver/commands.hpp"
#include "tools/driver/flags.hpp"
#include "tools/driver/installation.hpp"
#include "tools/driver/toolchains.hpp"

namespace shmemlab::tools {
namespace {

namespace fs = std::filesystem;

/// A command failed, and has said why.
struct StepFailed {};

void run_step(const Words& command) {
  const Outcome outcome = run_and_capture(command, STDOUT_FILENO);
  fmt::print(stderr, "{}", outcome.messages);
  if (!outcome.succeeded()) throw StepFailed();
}

bool nvcc_shares(std::string_view flag) {
  return starts_with_any(flag, {"-D", "-U", "-I", "-std=c++", "-M"}) ||
         is_one_of(flag, {"-isystem", "-include", "-O0", "-O1", "-O2", "-O3", "-g", "-w", "-c",
                          "-E", "-v", "-o"});
}

/// Of `flags`, what a compilation needs, in nvcc's words.
Words in_nvcc_words(const Words& flags) {
  Words words;
  for (std::size_t at = 0; at < flags.size(); ++at) {
    const std::string& flag = flags[at];
    Words whole{flag};
    if (takes_value(flag)) whole.push_back(flags.at(++at));
    if (flag.starts_with("-std=gnu++")) {
      words.push_back("-std=c++" + flag.substr(flag.rfind('+') + 1));
    } else if (nvcc_shares(flag)) {
      append(words, whole);
    } else if (!starts_with_any(flag, {"-Wl,", "-Xlinker", "-L", "-shared"})) {
      for (std::string word : whole) {
        for (std::size_t i = 0; (i = word.find(',', i)) != std::string::npos; i += 2)
          word.insert(i, "\\");
        words.push_back("-Xcompiler=" + word);
      }
    }
  }
  return words;
}

/// `code` is lto, for code that is still to be linked, or sm.
Words nvcc(const Invocation& invocation, std::string_view code) {
  Words command{std::string(toolchains::gpu_compiler), "-lineinfo"};
  for (const std::string& name : real_architectures(invocation)) {
    command.push_back(fmt::format("-gencode=arch=compute_{0},code={1}_{0}",
                                  name.substr(name.find('_') + 1), code));
  }
  return command;
}

/// These change a kernel's results. nvlink takes code only in the modes of the device library.
void refuse_other_modes(const Invocation& invocation) {
  const auto refuse = [](const char* flag, const char* reason) {
    throw UsageError(fmt::format("{} is not supported for NVIDIA's GPUs: {}", flag, reason));
  };
  if (invocation.has_wide_waves.value_or(false)) refuse("-mwavefrontsize64", "a warp has 32 lanes");
  constexpr const char* one_mode = "all of a program's kernels must have the library's mode";
  if (invocation.flushes_denormals) refuse("-fgpu-flush-denormals-to-zero", one_mode);
  for (const Words* flags : {&invocation.compile_flags, &invocation.device_flags}) {
    if (std::ranges::count(*flags, "-ffp-contract=off") != 0) refuse("-ffp-contract=off", one_mode);
  }
}

void compile_with_nvcc(const Invocation& invocation, const std::string& source,
                       const Words& output) {
  refuse_other_modes(invocation);
  Words command = nvcc(invocation, "lto");
  append(command, toolchains::gpu_flags());
  append(command, header_flags(Backend::hip));
  command.emplace_back("-Xcompiler=-g1");
  append(command, in_nvcc_words(invocation.compile_flags));
  std::ranges::copy_if(invocation.device_flags, std::back_inserter(command), nvcc_shares);
  append(command, in_nvcc_words(output));
  append(command, {"-x", "cu", source});
  run_step(command);
}

bool is_hip_source(const Invocation& invocation, const std::string& word) {
  return std::ranges::find(invocation.hip_sources, word) != invocation.hip_sources.end();
}

Words gcc(const Invocation& invocation) {
  const char* name = invocation.language == Language::c ? "gcc" : "g++";
  const std::optional<fs::path> file = find_executable(name);
  if (!file) throw UsageError(fmt::format("cannot find {}, which nvcc's programs need", name));
  Words command{*file, "-g1"};
  append(command, header_flags(Backend::hip));
  return command;
}

void compile_sources(const Invocation& invocation) {
  for (const std::string& source : invocation.hip_sources)
    compile_with_nvcc(invocation, source, invocation.output_flags);
  if (!invocation.hip_sources.empty() && invocation.hip_sources.size() == invocation.file_count)
    return;
  Words command = gcc(invocation);
  for (const std::string& word : invocation.arguments) {
    if (is_hip_source(invocation, word)) continue;
    command.push_back(word == "hip" && command.back() == "-x" ? "none" : word);
  }
  run_step(command);
}

/// nvlink looks for the optimiser beside the folder of libdevice, which is wrong for a CUDA that
/// was put together from Python packages.
Words find_optimiser() {
  const fs::path bin = fs::path(toolchains::gpu_compiler).parent_path();
  const fs::path root = bin.parent_path();
  if (exists(root / "nvvm/lib64") || !exists(root / "lib64/libnvvm.so")) return {};
  const char* search_path = std::getenv("PATH");
  setenv("PATH",
         fmt::format("{}:{}", bin.string(), search_path != nullptr ? search_path : "").c_str(), 1);
  return {"--dont-use-profile", "-ldir", root / "lib64",  "-L",
          root / "lib64",       "-I",    root / "include"};
}

void link_program(const Invocation& invocation) {
  const TemporaryFolder folder(fs::temp_directory_path() / "shmemlab-");
  // nvcc goes by a file's extension.
  auto new_object = [&, count = 0]() mutable -> std::string {
    return folder.path() / fmt::format("{}.o", ++count);
  };
  const std::string device_code = new_object();
  const std::string library = own_file("libshmemlab_device.a");
  Words device_link = nvcc(invocation, "sm");
  append(device_link, {"-dlink", "-dlto", "-Xcompiler=-fPIC", "-o", device_code, library});
  // As in HIP, a kernel may use the registers of one block: the largest, without __launch_bounds__.
  append(device_link, {"-Xptxas", "--maxntid=1024,--minnctapersm=1"});
  append(device_link, find_optimiser());
  for (const fs::path& input : invocation.inputs) {
    if (marks_of(input).gpu_code) device_link.push_back(input);
  }

  Words command = gcc(invocation);
  append(command, backend_library(Backend::hip));
  // Before the user's archives, since it needs every member that has device code.
  command.push_back(device_code);
  for (std::string word : invocation.arguments) {
    if (word == "hip" && command.back() == "-x") word = "none";
    if (is_hip_source(invocation, word)) {
      const std::string source = std::exchange(word, new_object());
      compile_with_nvcc(invocation, source, {"-c", "-o", word});
      device_link.push_back(word);
    }
    command.push_back(word);
  }
  run_step(device_link);
  append(command, {"-x", "none", "-Wl,--push-state,--whole-archive", library, "-Wl,--pop-state"});
  append(command, last_libraries(Backend::hip));
  if (invocation.names_openmp_library) command.emplace_back("-lgomp");
  run_step(command);
}

}  // namespace

int build_for_nvidia(const Invocation& invocation) try {
  if (invocation.links()) {
    link_program(invocation);
  } else {
    compile_sources(invocation);
  }
  return 0;
} catch (const StepFailed&) {
  return 1;
}

}  // namespace shmemlab::tools
