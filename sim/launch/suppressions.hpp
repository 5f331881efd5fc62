// The races that the user does not want reported. docs/check.md has the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shmemlab::sim::check {

struct Suppression {
  enum class Kind : std::uint8_t { file, function, call, variable, any };

  Kind kind = Kind::any;
  std::string pattern;

  friend bool operator==(const Suppression&, const Suppression&) = default;
};

/// One name by which a race can be suppressed. A file's is "path:line".
struct Trait {
  Suppression::Kind kind;
  std::string_view name;
};

// These throw a UsageError that names the file and the line.
std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file);
std::vector<Suppression> read_suppressions(const std::string& file);

bool matches(const Suppression& suppression, Trait trait);

}  // namespace shmemlab::sim::check
