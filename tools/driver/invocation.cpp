#include "tools/driver/invocation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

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
  return is_one_of(flag, {"-o",         "-x",        "-I",       "-D",          "-U",
                          "-MF",        "-MT",       "-MQ",      "-T",          "-u",
                          "-z",         "-include",  "-imacros", "-isystem",    "-iquote",
                          "-idirafter", "-isysroot", "-mllvm",   "-target",     "--param",
                          "--sysroot",  "-Xclang",   "-Xlinker", "-Xassembler", "-Xpreprocessor"});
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
  if (!flag.starts_with("-fsanitize=")) return;
  for (const char* sanitizer : {"shmem", "thread", "memory"}) {
    if (flag.find(sanitizer) != std::string_view::npos) {
      throw UsageError(fmt::format("-fsanitize={} is not supported", sanitizer));
    }
  }
}

class Parser {
 public:
  explicit Parser(Words words) : words_(std::move(words)) {}

  Invocation parse() {
    for (; next_ < words_.size(); ++next_) take(words_[next_]);
    for (const std::string& library : libraries_) add_archive(library);
    if (!has_input_) result_.product = Product::answer;
    return result_;
  }

 private:
  void keep(const std::string& word) { result_.arguments.push_back(word); }

  /// The rest of the current word after `flag`, or else the next word.
  std::string value_of(std::string_view flag) {
    if (words_[next_].size() > flag.size()) return words_[next_].substr(flag.size());
    if (++next_ == words_.size()) throw UsageError(fmt::format("{} needs a value", flag));
    return words_[next_];
  }

  void take(const std::string& word) {
    reject_unsupported(word);
    if (word == "--backend" || word.starts_with("--backend=")) {
      check_backend(value_of(word == "--backend" ? word : "--backend="));
    } else if (word.starts_with("-l")) {
      take_library(value_of("-l"));
    } else if (word.starts_with("-L")) {
      keep("-L" + folders_.emplace_back(value_of("-L")).string());
    } else if (takes_value(word)) {
      keep(word);
      keep(value_of(word));
    } else if (word == "-fopenmp" || word.starts_with("-fopenmp=")) {
      // Past clang's driver, which would link a run-time that knows nothing of the scheduler.
      result_.arguments.insert(result_.arguments.end(), {"-Xclang", "-fopenmp"});
    } else if (word == "-" || !word.starts_with('-')) {
      take_input(word);
    } else if (!word.starts_with("-flto")) {  // The plugin must see each file's final code.
      take_flag(word);
    }
  }

  void take_flag(const std::string& flag) {
    keep(flag);
    if (is_one_of(flag, {"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only"})) {
      result_.product = Product::objects;
    } else if (flag == "-shared" && result_.product == Product::executable) {
      result_.product = Product::library;
    } else if (flag.starts_with("-Wl,")) {
      for (std::size_t comma = flag.find(','); comma != std::string::npos;) {
        const std::size_t begin = comma + 1;
        comma = flag.find(',', begin);
        result_.inputs.emplace_back(flag.substr(begin, comma - begin));
      }
    }
  }

  void take_input(const std::string& file) {
    if (is_replaced_file(file)) return;
    keep(file);
    result_.inputs.emplace_back(file);
    has_input_ = true;
  }

  void take_library(const std::string& name) {
    if (name.starts_with(':') ? is_replaced_file(name.substr(1)) : is_replaced_library(name))
      return;
    keep("-l" + name);
    libraries_.push_back(name.starts_with(':') ? name.substr(1) : "lib" + name + ".a");
    has_input_ = true;
  }

  void add_archive(const std::string& name) {
    for (const fs::path& folder : folders_) result_.inputs.push_back(folder / name);
  }

  Words words_;
  std::size_t next_ = 0;
  Invocation result_{Product::executable};
  bool has_input_ = false;
  Words libraries_;
  std::vector<fs::path> folders_;
};

}  // namespace

Invocation parse_invocation(const Words& words) {
  return Parser(expand_response_files(words)).parse();
}

}  // namespace shmemlab::tools
