// Parsers for the values of settings and options. All ignore white space around the value.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shmemlab {

std::string_view trimmed(std::string_view text);

/// The parts between the separators, with the empty ones. So there is always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Such as "a, b, c". `spell` is a function or a member that gives an item's text.
template <class Items, class Spell = std::identity>
std::string comma_separated(const Items& items, Spell spell = {}) {
  std::string text;
  for (const auto& item : items) (text += text.empty() ? "" : ", ") += std::invoke(spell, item);
  return text;
}

/// Equality that ignores letter case and takes `_` for `-`.
bool same_word(std::string_view a, std::string_view b);

/// Decimal, or hexadecimal after `0x`.
std::optional<std::uint64_t> parse_count(std::string_view text);

/// A size as OpenSHMEM defines it: a decimal number, perhaps with a fraction, then perhaps k, m, g
/// or t for a power of 1024. Text after that letter is ignored, and the result is rounded up.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// A size for people to read, such as "1 GiB" or "100 bytes". It is always exact.
std::string format_size(std::uint64_t bytes);

/// Such as "1 run" or "3 runs".
std::string count_of(std::uint64_t count, std::string_view noun);

}  // namespace shmemlab
