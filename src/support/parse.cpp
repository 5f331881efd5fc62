#include "src/support/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

namespace shmemlab {
namespace {

char folded(char letter) {
  if (letter == '_') return '-';
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<std::uint64_t> parse_digits(std::string_view digits, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end()) return std::nullopt;
  return value;
}

/// ceil(0.digits * unit) by long multiplication, which is exact for any number of digits.
std::uint64_t scale_fraction(std::string_view digits, std::uint64_t unit) {
  std::uint64_t carry = 0;
  bool inexact = false;
  for (const char digit : std::views::reverse(digits)) {
    carry += static_cast<std::uint64_t>(digit - '0') * unit;
    inexact = inexact || carry % 10 != 0;
    carry /= 10;
  }
  return carry + (inexact ? 1 : 0);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != text.npos; text.remove_prefix(end + 1))
    parts.push_back(text.substr(0, end));
  parts.push_back(text);
  return parts;
}

bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(trimmed(a), trimmed(b), {}, folded, folded);
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  text = trimmed(text);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  return hexadecimal ? parse_digits(text.substr(2), 16) : parse_digits(text, 10);
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  text = trimmed(text);
  const std::string_view whole = take_digits(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
  }
  if (whole.empty() && fraction.empty()) return std::nullopt;

  std::uint64_t unit = 1;
  if (text = trimmed(text); !text.empty()) {
    const std::size_t power = std::string_view("kmgt").find(folded(text.front()));
    if (power == std::string_view::npos) return std::nullopt;
    unit <<= 10 * (power + 1);
  }
  const std::optional<std::uint64_t> units = whole.empty() ? 0 : parse_digits(whole, 10);
  std::uint64_t bytes = 0;
  if (!units || __builtin_mul_overflow(*units, unit, &bytes) ||
      __builtin_add_overflow(bytes, scale_fraction(fraction, unit), &bytes)) {
    return std::nullopt;
  }
  return bytes;
}

std::string format_size(std::uint64_t bytes) {
  if (bytes == 1) return "1 byte";
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  std::size_t power = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && power + 1 < units.size(); ++power) bytes /= 1024;
  return fmt::format("{} {}", bytes, units.at(power));
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace shmemlab
