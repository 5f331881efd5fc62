#include "src/settings/settings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "src/support/parse.hpp"

namespace shmemlab {
namespace {

std::optional<std::uint64_t> position_of(std::string_view word, std::string_view choices) {
  const std::vector<std::string_view> all = split(choices, '|');
  const auto found =
      std::ranges::find_if(all, [&](auto choice) { return same_word(word, choice); });
  return found != all.end() ? std::optional<std::uint64_t>(found - all.begin()) : std::nullopt;
}

std::string expectation(const Setting& setting) {
  if (setting.kind == Setting::Kind::choice) return fmt::format("one of {}", setting.choices);
  if (setting.kind == Setting::Kind::size) {
    return fmt::format("a size such as 512M or 2G, from {} to {}", format_size(setting.min),
                       format_size(setting.max));
  }
  return fmt::format("a whole number from {} to {}", setting.min, setting.max);
}

}  // namespace

std::optional<std::string_view> Setting::text() const {
  const char* text = std::getenv(name);
  if (text == nullptr || trimmed(text).empty()) return std::nullopt;
  return text;
}

std::uint64_t Setting::parse(std::string_view text, std::string_view label) const {
  std::optional<std::uint64_t> value;
  if (kind == Kind::count) value = parse_count(text);
  if (kind == Kind::size) value = parse_size(text);
  if (kind == Kind::choice) value = position_of(text, choices);
  if (value && *value >= min && *value <= max) return *value;
  throw UsageError(fmt::format("{} is '{}', but must be {}", label, text, expectation(*this)));
}

std::uint64_t Setting::value() const {
  const std::optional<std::string_view> given = text();
  return given ? parse(*given, name) : fallback;
}

std::string Setting::default_and_limits() const {
  if (kind == Kind::text) return {};
  if (kind == Kind::choice)
    return fmt::format("{} by default; one of {}", split(choices, '|').at(fallback), choices);
  const auto spelled = [&](std::uint64_t value) {
    return kind == Kind::size ? format_size(value) : std::to_string(value);
  };
  const std::string usual = fallback < min ? "unset" : spelled(fallback);
  if (max == UINT64_MAX) return usual + " by default";
  return fmt::format("{} by default; from {} to {}", usual, spelled(min), spelled(max));
}

std::vector<std::string> warnings_of_unknown_settings() {
  std::vector<std::string> warnings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable(*entry);
    if (!variable.starts_with("SHMEMLAB_")) continue;
    const std::string_view name = variable.substr(0, variable.find('='));
    const auto has_it = [&](const settings::Group& group) {
      return std::ranges::count(group.members, name, &Setting::name) != 0;
    };
    if (std::ranges::none_of(settings::groups, has_it)) {
      warnings.push_back(fmt::format("{} is set, but is no setting of ours\n", name));
    }
  }
  return warnings;
}

double parse_seconds(std::string_view text, std::string_view label) {
  constexpr double longest = 1e9;
  const std::string_view number = trimmed(text);
  double seconds = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), seconds);
  if (error == std::errc{} && end == number.end() && seconds > 0 && seconds <= longest) {
    return seconds;
  }
  throw UsageError(fmt::format(
      "{} is '{}', but must be a positive number of seconds, such as 30 or 0.5", label, text));
}

}  // namespace shmemlab
