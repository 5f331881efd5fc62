#include "tools/driver/invocation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "src/settings/output_file.hpp"
#include "src/settings/settings.hpp"
#include "tools/common/elf_file.hpp"
#include "tools/driver/backend.hpp"
#include "tools/driver/flags.hpp"
#include "tools/driver/installation.hpp"
#include "tools/driver/queries.hpp"
#include "tools/driver/response_file.hpp"
#include "tools/driver/toolchains.hpp"

namespace shmemlab::tools {
namespace {

namespace fs = std::filesystem;
using Product = Invocation::Product;

bool is_shared_library(const fs::path& file) {
  return file.extension() == ".so" || file.filename().string().find(".so.") != std::string::npos;
}

bool is_cxx_source(const fs::path& file) {
  return is_one_of(file.extension().string(), {".cpp", ".cc", ".cxx", ".c++", ".C", ".CPP"});
}

bool is_source(const fs::path& file) {
  return is_cxx_source(file) ||
         is_one_of(file.extension().string(), {".c", ".hip", ".cu", ".h", ".hpp", ".cuh"});
}

bool asks_for_module(const std::string& flag) {
  return is_one_of(flag, {"--genco", "--cuda-device-only", "--offload-device-only"});
}

Words items_of(const std::string& list) {
  Words items;
  for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = list.find_first_of(",;", begin);
    items.push_back(list.substr(begin, end - begin));
  }
  return items;
}

class Parser {
 public:
  Parser(Language language, Words words, Words also_hip)
      : words_(std::move(words)), also_hip_(std::move(also_hip)), result_{language} {}

  Invocation parse() {
    if (!toolchains::sim_missing.empty()) result_.backend = Backend::hip;  // It is the only one.
    // What the other words mean depends on the backend, wherever it is named.
    for (next_ = 0; next_ < words_.size(); ++next_) {
      if (const auto name = value_if("--backend")) result_.backend = backend_named(*name);
    }
    makes_module_ = result_.backend != Backend::hip && std::ranges::any_of(words_, asks_for_module);
    for (next_ = 0; next_ < words_.size(); ++next_) take(words_[next_]);
    for (const Library& library : libraries_) add_archive(library);
    // The host looks a module's variables up by their exported names.
    if (makes_module_ && result_.relocatable == false) result_.relocatable.reset();
    if (!has_input_) result_.product = Product::text;
    check_output();
    return result_;
  }

 private:
  struct Library {
    std::string archive;
    std::size_t position;  ///< Of its `-l` in the arguments.
  };

  [[nodiscard]] bool makes_amd_code() const {
    return result_.backend == Backend::hip && toolchains::gpu_vendor == "amd";
  }

  /// A compiler would overwrite a source without a word, as in `cc -o main.c other.c`.
  void check_output() const {
    refuse_if_input(output_, files_);
    std::error_code ignored;
    if (result_.product != Product::text && is_source(output_) && fs::exists(output_, ignored))
      refuse_output(output_, "it is a source file, which would be lost");
  }

  void keep(const Words& flag) {
    if (flag.front().starts_with("-o"))
      output_ = flag.size() > 1 ? flag.back() : flag.front().substr(2);
    append(result_.arguments, flag);
    append(is_about_output(flag.front()) ? result_.output_flags : result_.compile_flags, flag);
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
    reject_unsupported(word, result_.backend);
    if (word == "-" || !word.starts_with('-')) return take_input(word);
    if (take_own_flag(word) || take_architectures()) return;
    if (word.starts_with("-l")) return take_library(value_of("-l"));
    if (word.starts_with("-L"))
      return keep({"-L" + folders_.emplace_back(value_of("-L")).string()});
    if (word.starts_with("-isystem") && !word.starts_with("-isystem-"))
      return take_system_headers(value_of("-isystem"));
    if (word.starts_with("-x")) {
      chosen_type_ = value_of("-x");
    } else if (word == "-fopenmp" || word.starts_with("-fopenmp=")) {
      take_openmp(word);
    } else if (starts_with_any(word, {"-fsanitize=", "-fno-sanitize="})) {
      take_sanitizers(word);
    } else if (take_gpu_flag(word)) {
      return;
    } else if (takes_value(word)) {
      keep({word, value_of(word)});
    } else {
      take_flag(word);
    }
  }

  /// CMake names our own headers like this, which would put them behind Open MPI's shmem.h.
  void take_system_headers(const std::string& folder) {
    std::error_code ignored;
    if (!fs::equivalent(folder, installed_file("include"), ignored)) keep({"-isystem", folder});
  }

  bool take_own_flag(const std::string& word) {
    if (word == "--detect-hip") {
      result_.detects_hip = true;
    } else if (makes_module_ && is_one_of(word, {"-S", "-E", "-emit-llvm"})) {
      throw UsageError(
          fmt::format("{} is not supported for device code alone: the {} backend has no GPU code",
                      word, name_of(result_.backend)));
    } else if (makes_module_ && word == "-c") {
      return true;  // With it too, hipcc gives a module that is ready to load.
    } else if (makes_module_ && asks_for_module(word)) {
      // A module is a shared library, whose names the program's own cannot replace.
      take_flag("-shared");
      take_flag("-fPIC");
      result_.arguments.emplace_back("-Wl,-Bsymbolic");
    } else if (is_query(word)) {
      result_.query = word;
    } else {
      // These are dropped. MPICH's wrappers take the compiler in -cc= and -cxx=, and a build may
      // pass --wrap=main back from foreign_link_flags().
      return value_if("--backend") || value_if("--instead-of") ||
             starts_with_any(word, {"-cc=", "-cxx="}) || word == "-Wl,--wrap=main";
    }
    return true;
  }

  void take_openmp(const std::string& flag) {
    if (result_.backend == Backend::hip) return keep({makes_amd_code() ? flag : "-fopenmp"});
    // The flag bypasses clang's driver, which would link an OpenMP run-time that knows nothing of
    // the scheduler.
    if (result_.backend == Backend::sim) result_.arguments.emplace_back("-Xclang");
    result_.arguments.emplace_back("-fopenmp");
  }

  /// Clang does not know `shmem`.
  void take_sanitizers(const std::string& flag) {
    const std::string lead = flag.substr(0, flag.find('=') + 1);
    for (const std::string& name : items_of(flag.substr(lead.size()))) {
      if (name == "shmem" || name == "all") result_.hooks_accesses = lead == "-fsanitize=";
      if (name != "shmem") keep({lead + name});
    }
  }

  bool take_architectures() {
    for (const char* flag : {"--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"}) {
      const std::optional<std::string> names = value_if(flag);
      if (!names) continue;
      for (const std::string& name : items_of(*names)) {
        if (name != "native") result_.architectures.push_back(name);
      }
      return true;
    }
    return false;
  }

  bool take_gpu_flag(const std::string& word) {
    if (makes_amd_code()) return take_amd_flag(word);
    if (word == "-Xarch_host") {
      result_.arguments.push_back(value_of(word));
    } else if (word == "-Xarch_device") {
      const std::string flag = value_of(word);
      if (!take_code_flag(flag) && starts_with_any(flag, {"-D", "-U", "-I", "-f"}))
        result_.device_flags.push_back(flag);
    } else if (const auto kind = value_if("-fgpu-default-stream")) {
      keep({fmt::format("-{}{}_API_PER_THREAD_DEFAULT_STREAM", *kind == "per-thread" ? 'D' : 'U',
                        result_.backend == Backend::hip ? "CUDA" : "HIP")});
    } else if (next_ + 1 < words_.size() &&
               (word == "-Xoffload-linker" ||
                (word == "-mllvm" && words_[next_ + 1].find("amdgpu") != std::string::npos))) {
      ++next_;
    } else {
      return take_code_flag(word);
    }
    return true;
  }

  /// A flag for AMD's code generator. Those that can change a result are noted, and the rest
  /// dropped.
  bool take_code_flag(const std::string& flag) {
    constexpr std::string_view bound = "--gpu-max-threads-per-block=";
    if (flag.ends_with("-flush-denormals-to-zero")) {
      result_.flushes_denormals = !flag.starts_with("-fno-");
    } else if (flag.ends_with("-wavefrontsize64") || flag == "-mwavefrontsize64") {
      result_.has_wide_waves = !flag.starts_with("-mno-");
    } else if (is_one_of(flag, {"-fgpu-rdc", "-fno-gpu-rdc"})) {
      result_.relocatable = flag == "-fgpu-rdc";
    } else if (flag.starts_with(bound)) {
      const Setting threads{"", "", Setting::Kind::count, 0, 1, sim::gpu::max_group_threads};
      result_.default_launch_bound = static_cast<unsigned>(
          threads.parse(flag.substr(bound.size()), bound.substr(0, bound.size() - 1)));
    } else {
      return tunes_amd_code(flag) &&
             (!changes_hip_language(flag) || result_.backend == Backend::hip);
    }
    return true;
  }

  bool take_amd_flag(const std::string& word) {
    if (starts_with_any(word, {"-Xarch_", "-Xoffload-linker"})) {
      keep({word, value_of(word)});
    } else if (is_one_of(word, {"--cuda-device-only", "--offload-device-only"})) {
      keep({word});
      result_.product = std::min(result_.product, Product::objects);
    } else {
      // The drivers decide these: the program must match the device library.
      return word == "--hip-link" || word == "-fno-gpu-rdc" || word.starts_with("--rocm-path");
    }
    return true;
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
      for (const std::string& word : items_of(flag.substr(4))) result_.inputs.emplace_back(word);
    }
  }

  /// As with hipcc, C++ sources are HIP, and `-x` does not apply to objects.
  [[nodiscard]] std::string type_of(const fs::path& file) const {
    const std::string extension = file.extension();
    if (is_one_of(extension, {".o", ".a"}) || is_shared_library(file)) return "none";
    const bool named_hip = is_one_of(extension, {".hip", ".cu"});
    // CMake says `-x c++` of any source that it has been told is for the C++ compiler.
    if (std::ranges::count(also_hip_, file.string()) != 0 || (named_hip && result_.detects_hip))
      return "hip";
    if (chosen_type_ != "none") return chosen_type_;
    if (named_hip) return "hip";
    if (result_.language != Language::hip) return "none";
    if (extension == ".c") return "c";
    return is_cxx_source(file) ? "hip" : "none";
  }

  void take_input(const std::string& file) {
    if (drops_library(library_name(file))) return;
    const std::string type = type_of(file);
    if (std::exchange(given_type_, type) != type) append(result_.arguments, {"-x", type});
    // If clang saw it, it would take a shared library's device library for the program's own.
    const bool hidden = makes_amd_code() && is_shared_library(file);
    result_.arguments.push_back(hidden ? fmt::format("-Wl,--push-state,{},--pop-state", file)
                                       : file);
    if (type == "hip") result_.hip_sources.push_back(file);
    if (type == "c++" || (type == "none" && is_cxx_source(file)))
      result_.cxx_sources.push_back(file);
    result_.inputs.emplace_back(file);
    files_.push_back(file);
    ++result_.file_count;
    has_input_ = true;
  }

  bool drops_library(const std::string& name) {
    result_.names_openmp_library = result_.names_openmp_library || is_openmp_library(name);
    return is_replaced_library(name) || (name == "hiprtc" && result_.backend != Backend::hip);
  }

  void take_library(const std::string& name) {
    const bool is_file = name.starts_with(':');
    if (drops_library(is_file ? library_name(name.substr(1)) : name)) return;
    // add_archive() may turn it into a path, which an earlier `-x` must not reach.
    if (makes_amd_code() && std::exchange(given_type_, "none") != "none")
      append(result_.arguments, {"-x", "none"});
    libraries_.push_back(
        {is_file ? name.substr(1) : "lib" + name + ".a", result_.arguments.size()});
    result_.arguments.push_back("-l" + name);
    has_input_ = true;
  }

  void add_archive(const Library& library) {
    for (const fs::path& folder : folders_) {
      std::error_code ignored;
      const fs::path file = folder / library.archive;
      if (!is_regular_file(file, ignored)) continue;
      if (result_.backend == Backend::hip && marks_of(file).gpu_code) {
        if (exists(fs::path(file).replace_extension(".so"), ignored)) return;
        // Clang finishes the link of an archive's device code only if it is given the path.
        if (makes_amd_code()) result_.arguments[library.position] = file;
      }
      result_.inputs.push_back(file);
      return;
    }
  }

  Words words_;
  Words also_hip_;
  std::size_t next_ = 0;
  Invocation result_;
  Words files_;
  fs::path output_;
  bool has_input_ = false;
  bool makes_module_ = false;
  std::string chosen_type_ = "none";  ///< The user's latest `-x`.
  std::string given_type_ = "none";   ///< The latest `-x` that clang is given.
  std::vector<Library> libraries_;
  std::vector<fs::path> folders_;
};

}  // namespace

Invocation parse_invocation(Language language, const Words& words, const Words& also_hip) {
  return Parser(language, expand_response_files(words), also_hip).parse();
}

}  // namespace shmemlab::tools
