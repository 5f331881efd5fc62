// The system parses the options. It hides its place in a cluster such as -abc, and which operands
// it has skipped, so a PE that another has interrupted first repeats its earlier calls, silently.

#include <getopt.h>

#include <array>
#include <string>
#include <vector>

#include "sim/engine/process.hpp"
#include "sim/system/interpose.hpp"

SHMEMLAB_EXPORT int __posix_getopt(int count, char* const* words, const char* letters) noexcept;

namespace shmemlab::sim::libc {
namespace {

using Parser = FunctionRef<int(int count, char* const* words, const option* long_options)>;

struct Scan {
  std::string ordering;  ///< The first call's `+` or `-`, which holds until optind is set to zero.
  bool started = false;
  int last_bad_letter = 0;
  char* const* words = nullptr;
  std::vector<char*> first_order;  ///< The parser permutes the words.
  std::vector<int> indexes;        ///< optind before each call of a scan that has not ended.
};

const Scan* scan_in_system = nullptr;

/// The same options, but they store nothing.
std::vector<option> without_flags(const option* long_options) {
  std::vector<option> copy;
  for (; long_options != nullptr && long_options->name != nullptr; ++long_options) {
    copy.push_back({long_options->name, long_options->has_arg, nullptr, 1});
  }
  copy.emplace_back();
  return copy;
}

void replay(const Scan& scan, const option* long_options, Parser parse) {
  const int index = optind;
  const int errors = std::exchange(opterr, 0);
  std::array<char, 1> name{};
  const std::array<char*, 2> no_words{name.data(), nullptr};
  optind = 0;
  SHMEMLAB_SYSTEM(getopt)(1, no_words.data(), scan.ordering.c_str());

  std::vector<char*> words = scan.first_order;
  const std::vector<option> harmless = without_flags(long_options);
  for (const int earlier : scan.indexes) {
    optind = earlier;
    parse(static_cast<int>(words.size()), words.data(), harmless.data());
  }
  optind = index;
  opterr = errors;
}

int next_option(int count, char* const* words, const char* letters, const option* long_options,
                Parser parse, const char* default_ordering = "") {
  if (running_task == nullptr) return parse(count, words, long_options);
  Scan& scan = PerProcess<Scan>::current();
  if (!std::exchange(scan.started, true) || optind == 0) {
    scan.ordering =
        *letters == '+' || *letters == '-' ? std::string(1, *letters) : default_ordering;
    scan.indexes.clear();
  }
  if (scan.indexes.empty() || words != scan.words) {
    scan.words = words;
    scan.first_order.assign(words, words + std::max(count, 0));
    scan.indexes.clear();
  }
  if (std::exchange(scan_in_system, &scan) != &scan) replay(scan, long_options, parse);

  scan.indexes.push_back(optind);
  const int result = parse(count, words, long_options);
  if (result == -1) scan.indexes.clear();
  // Each call sets optopt from a hidden copy, which may be another PE's.
  if (result == '?' || result == ':') scan.last_bad_letter = optopt;
  optopt = scan.last_bad_letter;
  return result;
}

int next_short_option(int count, char* const* words, const char* letters,
                      int (*system)(int, char* const*, const char*), const char* default_ordering) {
  const auto parse = [&](int n, char* const* list, const option*) {
    return system(n, list, letters);
  };
  return next_option(count, words, letters, nullptr, parse, default_ordering);
}

int next_long_option(int count, char* const* words, const char* letters, const option* long_options,
                     int* found,
                     int (*system)(int, char* const*, const char*, const option*, int*)) {
  const auto parse = [&](int n, char* const* list, const option* options) {
    return system(n, list, letters, options, options == long_options ? found : nullptr);
  };
  return next_option(count, words, letters, long_options, parse);
}

}  // namespace
}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT int getopt(int count, char* const* words, const char* letters) noexcept {
  return next_short_option(count, words, letters, SHMEMLAB_SYSTEM(getopt), "");
}

// What `getopt` means under _POSIX_C_SOURCE.
int __posix_getopt(int count, char* const* words, const char* letters) noexcept {
  return next_short_option(count, words, letters, SHMEMLAB_SYSTEM(__posix_getopt), "+");
}

SHMEMLAB_EXPORT int getopt_long(int count, char* const* words, const char* letters,
                                const option* options, int* found) noexcept {
  return next_long_option(count, words, letters, options, found, SHMEMLAB_SYSTEM(getopt_long));
}

SHMEMLAB_EXPORT int getopt_long_only(int count, char* const* words, const char* letters,
                                     const option* options, int* found) noexcept {
  return next_long_option(count, words, letters, options, found, SHMEMLAB_SYSTEM(getopt_long_only));
}
