#include "tools/trace/option_values.hpp"

#include <fmt/format.h>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::trace::inspect {

std::uint64_t count_option(std::string_view option, const std::string& value) {
  if (const auto count = parse_count(value)) return *count;
  throw UsageError(fmt::format("{} takes a whole number, not '{}'", option, value));
}

std::size_t top_option(const std::optional<std::string>& value) {
  return value ? count_option("--top", *value) : 10;
}

std::size_t choice_option(std::string_view option, std::string_view value,
                          std::span<const std::string_view> choices) {
  for (std::size_t index = 0; index < choices.size(); ++index) {
    if (same_word(trimmed(value), choices[index])) return index;
  }
  throw UsageError(
      fmt::format("{} takes one of {}; not '{}'", option, fmt::join(choices, ", "), value));
}

std::vector<std::string> items_of(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    for (const std::string_view item : split(list, ',')) items.emplace_back(item);
  }
  return items;
}

}  // namespace shmemlab::trace::inspect
