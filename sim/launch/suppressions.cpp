#include "sim/launch/suppressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "src/support/posix.hpp"

namespace shmemlab::sim::check {
namespace {

using Kind = Suppression::Kind;

constexpr std::array<std::string_view, 5> kind_names{"file", "function", "call", "variable",
                                                     "race"};
constexpr std::size_t max_suppression_bytes = 4 * mib;

/// A `#` inside a word may be part of a file's name.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; (at = line.find('#', at)) != std::string_view::npos; ++at) {
    if (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t') return line.substr(0, at);
  }
  return line;
}

Suppression parse_entry(std::string_view entry, std::string_view file, std::size_t line) {
  constexpr std::size_t most_shown = 80;
  const auto reject = [&](std::string_view why) {
    return UsageError(fmt::format("{}:{}: '{}' {}", file, line, entry.substr(0, most_shown), why));
  };
  const std::size_t colon = entry.find(':');
  const auto* name = std::ranges::find_if(kind_names, [&](std::string_view each) {
    return same_word(trimmed(entry.substr(0, colon)), each);
  });
  if (colon == std::string_view::npos || name == kind_names.end())
    throw reject("must be KIND:PATTERN, where KIND is file, function, call, variable or race");
  const std::string_view pattern = trimmed(entry.substr(colon + 1));
  if (pattern.empty()) throw reject("has no pattern; * matches everything");
  return {static_cast<Kind>(name - kind_names.begin()), std::string(pattern)};
}

/// Only the latest `*` is ever tried again, so the time is at most the product of the lengths.
bool fits(std::string_view pattern, std::string_view name) {
  std::size_t next = 0;
  std::size_t star = std::string_view::npos;
  std::size_t resume = 0;
  for (std::size_t at = 0; at < name.size();) {
    if (next < pattern.size() && pattern[next] == '*') {
      star = ++next;
      resume = at;
    } else if (next < pattern.size() && (pattern[next] == '?' || pattern[next] == name[at])) {
      ++next;
      ++at;
    } else if (star == std::string_view::npos) {
      return false;
    } else {
      next = star;
      at = ++resume;
    }
  }
  return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

/// The name, or what follows any separator in it.
bool fits_an_ending(std::string_view pattern, std::string_view name, std::string_view separator) {
  while (!fits(pattern, name)) {
    const std::size_t at = name.find(separator);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + separator.size());
  }
  return true;
}

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.find('\0') != std::string_view::npos) {
    throw UsageError(fmt::format("{} holds zero bytes; suppressions must be UTF-8 text", file));
  }
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::vector<Suppression> all;
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view entry = trimmed(without_comment(text.substr(0, end)));
    if (!entry.empty()) all.push_back(parse_entry(entry, file, line));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return all;
}

std::vector<Suppression> read_suppressions(const std::string& file) {
  const std::optional<std::string> text = read_start(file, max_suppression_bytes + 1);
  if (!text) {
    throw UsageError(
        fmt::format("cannot read the suppressions in '{}': {}", file, std::strerror(errno)));
  }
  if (text->size() > max_suppression_bytes) {
    throw UsageError(fmt::format("{} is longer than the {} that suppressions may take", file,
                                 format_size(max_suppression_bytes)));
  }
  return parse_suppressions(*text, file);
}

bool matches(const Suppression& suppression, Trait trait) {
  if (suppression.kind != Kind::any && suppression.kind != trait.kind) return false;
  const std::string_view pattern = suppression.pattern;
  if (trait.kind == Kind::file) {
    return fits_an_ending(pattern, trait.name, "/") ||
           fits_an_ending(pattern, trait.name.substr(0, trait.name.rfind(':')), "/");
  }
  return fits_an_ending(pattern, trait.name, "::") ||
         fits_an_ending(pattern, trait.name.substr(0, trait.name.find('<')), "::");
}

}  // namespace shmemlab::sim::check
