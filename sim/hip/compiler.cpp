#include "sim/hip/compiler.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

#include "sim/engine/scheduler.hpp"
#include "sim/hooks/host_process.hpp"

namespace shmemlab::sim::hip {
namespace {

namespace fs = std::filesystem;

/// The source gets a pointer of this name, and a number, for each expression.
constexpr std::string_view pointer_prefix = "shmemlab_named_";

struct WorkFolder {
  WorkFolder() {
    std::string pattern = fs::temp_directory_path() / "shmemlab-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make a temporary folder");
    path = pattern;
  }
  ~WorkFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  fs::path path;
};

void write_source(const fs::path& file, const std::string& text) {
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << text << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + file.string());
}

std::string read_product(const fs::path& file) {
  std::ostringstream contents;
  contents << std::ifstream(file, std::ios::binary).rdbuf();
  return contents.str();
}

/// The commands are in `bin`, beside one of the folders above this library.
fs::path find_driver() {
  Dl_info library{};
  dladdr(&pointer_prefix, &library);
  for (fs::path folder = fs::canonical(library.dli_fname); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (fs::exists(folder / "bin/shmemlab-hipcc")) return folder / "bin/shmemlab-hipcc";
  }
  throw std::system_error(ENOENT, std::generic_category(), "cannot find shmemlab-hipcc");
}

void run_to_end(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, words.front(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command.front());
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

/// The dynamic symbols and relocations of a library that the driver has just linked.
class Linked {
 public:
  explicit Linked(const std::string& code) : code_(code) {
    const auto& header = table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr)).front();
    const auto sections = table<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr& section : sections) {
      if (section.sh_type == SHT_DYNSYM) {
        symbols_ = table<Elf64_Sym>(section.sh_offset, section.sh_size);
        names_ = code.data() + sections[section.sh_link].sh_offset;
      }
      if (section.sh_type != SHT_RELA) continue;
      for (const Elf64_Rela& entry : table<Elf64_Rela>(section.sh_offset, section.sh_size))
        targets_[entry.r_offset] = static_cast<Elf64_Addr>(entry.r_addend);
    }
  }

  /// The symbol at which the named pointer points. Empty if that has no dynamic symbol.
  [[nodiscard]] std::string target_of(std::string_view pointer) const {
    const auto holder = std::ranges::find_if(
        symbols_, [&](const Elf64_Sym& symbol) { return names_ + symbol.st_name == pointer; });
    if (holder == symbols_.end() || !targets_.contains(holder->st_value)) return {};
    const auto target =
        std::ranges::find(symbols_, targets_.at(holder->st_value), &Elf64_Sym::st_value);
    return target != symbols_.end() ? names_ + target->st_name : "";
  }

 private:
  template <class Entry>
  [[nodiscard]] std::span<const Entry> table(std::size_t offset, std::size_t bytes) const {
    return {reinterpret_cast<const Entry*>(code_.data() + offset), bytes / sizeof(Entry)};
  }

  const std::string& code_;
  std::span<const Elf64_Sym> symbols_;
  const char* names_ = nullptr;
  std::map<Elf64_Addr, Elf64_Addr> targets_;
};

std::string whole_source(const CompileRequest& request) {
  std::string name = request.name;
  std::erase_if(name, [](char each) { return each == '"' || each == '\\' || each == '\n'; });
  std::string text = fmt::format("#line 1 \"{}\"\n{}\n", name, request.source);
  for (std::size_t number = 0; const std::string& expression : request.expressions) {
    text += fmt::format(
        "extern \"C\" __attribute__((weak)) const void* const {}{} = (const void*)({});\n",
        pointer_prefix, number++, expression);
  }
  return text;
}

std::vector<std::string> driver_command() {
  return {find_driver(), host_process::identity().emulated ? "--backend=sim" : "--backend=mpi"};
}

Compiled make_module(std::vector<std::string> command, const WorkFolder& folder) {
  command.insert(command.end(), {"--genco", "-o", folder.path / "module"});
  run_to_end(std::move(command), folder.path / "log");
  return {read_product(folder.path / "module"), read_product(folder.path / "object.o"),
          read_product(folder.path / "log")};
}

Compiled failure(const std::system_error& error) {
  return {.log = fmt::format("shmemlab: error: {}\n", error.what())};
}

Compiled run_driver(const CompileRequest& request, bool emulated) try {
  const WorkFolder folder;
  const fs::path headers = folder.path / "include";
  write_source(folder.path / "source.hip", whole_source(request));
  for (const auto& [name, text] : request.headers) write_source(headers / name, text);
  // ROCm's compiler also optimises by default, and knows the kernel language without a header.
  std::vector<std::string> command = driver_command();
  command.insert(command.end(),
                 {"-O3", "-D__HIPCC_RTC__", "-include", "hip/hip_runtime.h", "-I", headers});
  if (emulated && scheduler().options().checking != Checking::off)
    command.emplace_back("-fsanitize=shmem");
  command.insert(command.end(), request.options.begin(), request.options.end());
  command.push_back(folder.path / "source.hip");
  if (std::ranges::count(request.options, "-fgpu-rdc") != 0) {
    const fs::path object = folder.path / "object.o";
    command.insert(command.end(), {"-c", "-fPIC", "-o", object});
    run_to_end(std::exchange(command, driver_command()), folder.path / "log");
    if (!fs::exists(object)) return {.log = read_product(folder.path / "log")};
    command.push_back(object);
  }
  Compiled compiled = make_module(std::move(command), folder);
  if (compiled.code.empty()) return compiled;
  const Linked linked(compiled.code);
  for (std::size_t number = 0; const std::string& expression : request.expressions)
    compiled.symbols[expression] = linked.target_of(fmt::format("{}{}", pointer_prefix, number++));
  return compiled;
} catch (const std::system_error& error) {
  return failure(error);
}

}  // namespace

// The PEs of an emulated job mostly ask for the same, one after another.
Compiled compile(const CompileRequest& request) {
  if (!host_process::identity().emulated) return run_driver(request, false);
  static auto& known = *new std::map<CompileRequest, Compiled>;
  if (!known.contains(request)) known.emplace(request, run_driver(request, true));
  return known.at(request);
}

Compiled link_module(const std::vector<std::string>& inputs) try {
  const WorkFolder folder;
  std::vector<std::string> command = driver_command();
  command.emplace_back("-Wl,--no-undefined");
  for (std::size_t number = 0; const std::string& input : inputs) {
    command.push_back(folder.path / fmt::format("input{}.{}", number++,
                                                input.starts_with("!<arch>") ? 'a' : 'o'));
    write_source(command.back(), input);
  }
  return make_module(std::move(command), folder);
} catch (const std::system_error& error) {
  return failure(error);
}

}  // namespace shmemlab::sim::hip
