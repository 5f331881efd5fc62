#include "tools/driver/invocation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <utility>

#include "src/core/parse.hpp"
#include "src/core/settings.hpp"
#include "tools/driver/response_file.hpp"

namespace shmemlab::tools {
namespace {

namespace fs = std::filesystem;
using Product = Invocation::Product;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool takes_value(std::string_view flag) {
  return is_one_of(
      flag, {"-o",       "-I",        "-D",         "-U",        "-MF",         "-MT",
             "-MQ",      "-T",        "-u",         "-z",        "-include",    "-imacros",
             "-isystem", "-iquote",   "-idirafter", "-isysroot", "-mllvm",      "-target",
             "--param",  "--sysroot", "-Xclang",    "-Xlinker",  "-Xassembler", "-Xpreprocessor"});
}

/// The emulator stands in for these, whether or not the real ones are installed.
bool is_replaced_library(std::string_view name) {
  return is_one_of(name, {"rocshmem", "roc_shmem", "sma", "oshmem", "shmem", "mpi", "mpi_cxx",
                          "mpicxx", "mpich", "omp", "gomp", "iomp5", "amdhip64", "hsa-runtime64"});
}

bool is_replaced_file(const fs::path& file) {
  const std::string name = file.filename();
  const std::size_t dot = name.find('.');
  if (!name.starts_with("lib") || dot == std::string::npos) return false;
  return (name.substr(dot) == ".a" || name.substr(dot).starts_with(".so")) &&
         is_replaced_library(name.substr(3, dot - 3));
}

void check_backend(std::string_view name) {
  if (same_word(name, "sim")) return;
  if (same_word(name, "mpi") || same_word(name, "hip")) {
    throw UsageError(fmt::format("this shmemlab has no {} backend, only sim", name));
  }
  throw UsageError(fmt::format("--backend is '{}', but must be one of sim|mpi|hip", name));
}

void reject_unsupported(std::string_view flag) {
  if (is_one_of(flag, {"-static", "--static", "-static-pie", "-static-libstdc++", "-m32"})) {
    throw UsageError(fmt::format(
        "{} is not supported: the emulator is a 64-bit shared library, and needs the system's own",
        flag));
  }
  if (is_one_of(flag, {"--genco", "--cuda-device-only", "--offload-device-only"})) {
    throw UsageError(
        fmt::format("{} is not supported: the emulator has no GPU code objects", flag));
  }
  if (!flag.starts_with("-fsanitize=")) return;
  for (const char* sanitizer : {"shmem", "thread", "memory"}) {
    if (flag.find(sanitizer) != std::string_view::npos) {
      throw UsageError(fmt::format("-fsanitize={} is not supported", sanitizer));
    }
  }
}

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return word.starts_with(prefix); });
}

/// They choose how a GPU's code is made or linked, and there is no such code. Link-time
/// optimisation goes too, since the plugin must see each file's final code.
bool is_ignored(std::string_view flag) {
  return starts_with_any(flag, {"-flto",
                                "-fgpu-",
                                "-fno-gpu-",
                                "-fhip-",
                                "-fno-hip-",
                                "--hip-",
                                "--rocm-",
                                "--offload-",
                                "--no-offload-",
                                "--gpu-",
                                "-fcuda-flush",
                                "-mcumode",
                                "-mno-cumode",
                                "-mwavefrontsize",
                                "-mno-wavefrontsize",
                                "-munsafe-fp-atomics",
                                "-mno-unsafe-fp-atomics",
                                "-mcode-object-",
                                "-mamdgpu-",
                                "-mno-amdgpu-",
                                "-mprintf-kind",
                                "-parallel-jobs",
                                "-Xoffload-linker"});
}

/// The device pass writes only its bitcode.
bool is_about_output(std::string_view flag) {
  return starts_with_any(flag, {"-o", "-M", "-Wp,-M", "-save-temps", "--save-temps", "-ftime-trace",
                                "-gsplit-dwarf"}) ||
         is_one_of(flag, {"-c", "-S", "-r", "-v", "-###", "-shared"});
}

class Parser {
 public:
  Parser(Language language, Words words) : language_(language), words_(std::move(words)) {}

  Invocation parse() {
    for (; next_ < words_.size(); ++next_) take(words_[next_]);
    for (const std::string& library : libraries_) add_archive(library);
    if (!has_input_) result_.product = Product::text;
    return result_;
  }

 private:
  void keep(const Words& flag) {
    append(result_.arguments, flag);
    if (!is_about_output(flag.front())) append(result_.compile_flags, flag);
  }

  /// The rest of the current word after `flag`, or else the next word.
  std::string value_of(std::string_view flag) {
    if (words_[next_].size() > flag.size()) return words_[next_].substr(flag.size());
    if (++next_ == words_.size()) throw UsageError(fmt::format("{} needs a value", flag));
    return words_[next_];
  }

  /// The value of `flag=value` or `flag value`, if the current word is that flag.
  std::optional<std::string> value_if(const std::string& flag) {
    if (words_[next_] == flag) return value_of(flag);
    return words_[next_].starts_with(flag + "=")
               ? std::optional(words_[next_].substr(flag.size() + 1))
               : std::nullopt;
  }

  void take(const std::string& word) {
    reject_unsupported(word);
    if (word == "-" || !word.starts_with('-')) return take_input(word);
    if (const auto backend = value_if("--backend")) return check_backend(*backend);
    if (word.starts_with("-l")) return take_library(value_of("-l"));
    if (word.starts_with("-L"))
      return keep({"-L" + folders_.emplace_back(value_of("-L")).string()});
    if (word.starts_with("-x")) {
      chosen_type_ = value_of("-x");
    } else if (word == "-fopenmp" || word.starts_with("-fopenmp=")) {
      // Past clang's driver, which would link a run-time that knows nothing of the scheduler.
      append(result_.arguments, {"-Xclang", "-fopenmp"});
    } else if (take_gpu_flag(word)) {
      return;
    } else if (takes_value(word)) {
      keep({word, value_of(word)});
    } else {
      take_flag(word);
    }
  }

  bool take_gpu_flag(const std::string& word) {
    for (const char* flag : {"--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"}) {
      const std::optional<std::string> names = value_if(flag);
      if (!names) continue;
      take_architecture(names->substr(0, names->find_first_of(",:;")));
      return true;
    }
    if (word == "-Xarch_host") {
      result_.arguments.push_back(value_of(word));
    } else if (word == "-Xarch_device") {
      if (const std::string flag = value_of(word); starts_with_any(flag, {"-D", "-U", "-I"}))
        result_.device_flags.push_back(flag);
    } else if (word == "-fgpu-default-stream=per-thread") {
      keep({"-DHIP_API_PER_THREAD_DEFAULT_STREAM"});
    } else if (next_ + 1 < words_.size() &&
               (word == "-Xoffload-linker" ||
                (word == "-mllvm" && words_[next_ + 1].find("amdgpu") != std::string::npos))) {
      ++next_;
    } else {
      return is_ignored(word);
    }
    return true;
  }

  void take_architecture(const std::string& name) {
    if (name == "native") return;
    const bool well_formed = name.starts_with("gfx") && name.size() >= 6 && name.size() <= 7 &&
                             name.find_first_not_of("0123456789abcdef", 3) == std::string::npos;
    if (!well_formed)
      throw UsageError(
          fmt::format("--offload-arch is '{}', but must be an AMD GPU such as gfx942", name));
    if (!std::exchange(has_architecture_, true)) result_.architecture = name;
  }

  void take_flag(const std::string& flag) {
    keep({flag});
    if (is_one_of(flag, {"-E", "-M", "-MM"})) {
      result_.product = Product::text;
    } else if (is_one_of(flag, {"-c", "-S", "-r", "-fsyntax-only"})) {
      result_.product = std::min(result_.product, Product::objects);
    } else if (flag == "-shared") {
      result_.product = std::min(result_.product, Product::library);
    } else if (flag.starts_with("-Wl,")) {
      for (std::size_t comma = flag.find(','); comma != std::string::npos;) {
        const std::size_t begin = comma + 1;
        comma = flag.find(',', begin);
        result_.inputs.emplace_back(flag.substr(begin, comma - begin));
      }
    }
  }

  /// As hipcc has it: its C++ sources are HIP, and `-x` does not reach objects.
  [[nodiscard]] std::string type_of(const fs::path& file) const {
    const std::string extension = file.extension();
    if (is_one_of(extension, {".o", ".a", ".so"}) ||
        file.filename().string().find(".so.") != std::string::npos)
      return "none";
    if (chosen_type_ != "none") return chosen_type_;
    if (is_one_of(extension, {".hip", ".cu"})) return "hip";
    if (language_ != Language::hip) return "none";
    if (extension == ".c") return "c";
    return is_one_of(extension, {".cpp", ".cc", ".cxx", ".c++", ".C", ".CPP"}) ? "hip" : "none";
  }

  void take_input(const std::string& file) {
    if (is_replaced_file(file)) return;
    const std::string type = type_of(file);
    if (std::exchange(given_type_, type) != type) append(result_.arguments, {"-x", type});
    result_.arguments.push_back(file);
    if (type == "hip") result_.hip_sources.push_back(file);
    result_.inputs.emplace_back(file);
    has_input_ = true;
  }

  void take_library(const std::string& name) {
    if (name.starts_with(':') ? is_replaced_file(name.substr(1)) : is_replaced_library(name))
      return;
    result_.arguments.push_back("-l" + name);
    libraries_.push_back(name.starts_with(':') ? name.substr(1) : "lib" + name + ".a");
    has_input_ = true;
  }

  void add_archive(const std::string& name) {
    for (const fs::path& folder : folders_) result_.inputs.push_back(folder / name);
  }

  Language language_;
  Words words_;
  std::size_t next_ = 0;
  Invocation result_{Product::executable};
  bool has_input_ = false;
  bool has_architecture_ = false;
  std::string chosen_type_ = "none";  ///< The user's latest `-x`.
  std::string given_type_ = "none";   ///< The latest that clang is given.
  Words libraries_;
  std::vector<fs::path> folders_;
};

}  // namespace

Invocation parse_invocation(Language language, const Words& words) {
  return Parser(language, expand_response_files(words)).parse();
}

}  // namespace shmemlab::tools
